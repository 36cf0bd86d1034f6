"""The Generator: an attention encoder-decoder, with a pointer and coverage.

Equations are numbered as in the paper. In shapes, B is stories, S plot words, T ending words,
N words of all endings together, E the embedding, H the hidden size and V the vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from storytool.models.pointer.vocabulary import END, START, UNKNOWN


@dataclass(frozen=True)
class Architecture:
    """With no `pointer` it is the Seq2Seq baseline. `plot_words` is the longest plot it takes."""

    vocabulary: int
    embedding: int
    hidden: int
    pointer: bool
    plot_words: int


class Memory(NamedTuple):
    """The encoded plots."""

    words: Tensor  # [B, S], extended ids
    padding: Tensor  # [B, S]
    states: Tensor  # [B, S, 2H]
    keys: Tensor  # [B, S, H], the part of equation 5 that is the same at every step


class Step(NamedTuple):
    """The decoder, having read a word."""

    embedded: Tensor  # [B, E], that word
    hidden: Tensor  # [B, H]
    cell: Tensor  # [B, H]
    context: Tensor  # [B, 2H]
    attention: Tensor  # [B, S]
    coverage: Tensor  # [B, S], the attention of all earlier steps


class Reading(NamedTuple):
    """What the model makes of given endings."""

    log_probability: Tensor  # [B]
    coverage_loss: Tensor  # [B], equation 6's sum of minima
    relevance: Tensor  # [B], equation 9


Rows = TypeVar("Rows", Memory, Step)


def take(batch: Rows, rows: Tensor) -> Rows:
    return type(batch)(*(part[rows] for part in batch))


class Encoder(nn.Module):
    """A bidirectional LSTM, whose last states are projected to the decoder's size."""

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(embedding, hidden, batch_first=True)
        self.backwards = nn.LSTM(embedding, hidden, batch_first=True)
        self.bridge = nn.Linear(2 * hidden, 2 * hidden)

    def forward(self, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The states [B, S, 2H], and the decoder's first hidden state and cell."""
        # Each plot is reversed within its own length, which is far faster than packing the batch.
        rows = torch.arange(len(lengths), device=lengths.device)
        places = torch.arange(embedded.shape[1], device=lengths.device)
        mirror = (lengths[:, None] - 1 - places) % len(places)
        ahead, _ = self.forwards(embedded)
        behind, _ = self.backwards(_reorder(embedded, mirror))
        last = torch.cat([ahead[rows, lengths - 1], behind[rows, lengths - 1]], 1)
        hidden, cell = self.bridge(last).chunk(2, 1)
        return torch.cat([ahead, _reorder(behind, mirror)], 2), hidden.tanh(), cell


class Attention(nn.Module):
    """Equation 5. Coverage starts with no weight, so switching it on changes nothing at once."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden)
        self.coverage = nn.Parameter(torch.zeros(hidden))
        self.score = nn.Linear(hidden, 1, bias=False)
        self.uses_coverage = True

    def forward(self, memory: Memory, hidden: Tensor, coverage: Tensor) -> Tensor:
        features = memory.keys + self.query(hidden)[:, None]
        if self.uses_coverage:
            features = features.addcmul_(coverage[:, :, None], self.coverage)
        scores = self.score(features.tanh_()).squeeze(2)
        return scores.masked_fill(memory.padding, -torch.inf).softmax(1)


class Generator(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        embedding, hidden = architecture.embedding, architecture.hidden
        self.embedding = nn.Embedding(architecture.vocabulary, embedding)
        self.encoder = Encoder(embedding, hidden)
        self.decoder = nn.LSTMCell(embedding + 2 * hidden, hidden)
        self.attention = Attention(hidden)
        self.merge = nn.Linear(3 * hidden, hidden)  # W2 of equation 1
        self.output = nn.Linear(hidden, architecture.vocabulary)  # W1
        if architecture.pointer:
            self.generation_probability = nn.Linear(3 * hidden + embedding, 1)  # equation 3
        self.dropout = nn.Dropout(0.0)
        # At torch's default scale of 1, Adam would barely move them.
        nn.init.normal_(self.embedding.weight, std=0.1)

    def embed(self, words: Tensor) -> Tensor:
        return self.dropout(self.embedding(self._known(words)))

    def encode(self, plots: Sequence[Sequence[int]]) -> tuple[Memory, Step]:
        """The memory, and the decoder before it has read `START`."""
        words, lengths, padding = self._pad(plots)
        embedded = self.embed(words)
        states, hidden, cell = self.encoder(embedded, lengths)
        nowhere, nothing = torch.zeros_like(padding, dtype=hidden.dtype), torch.zeros_like
        first = Step(nothing(embedded[:, 0]), hidden, cell, nothing(states[:, 0]), nowhere, nowhere)
        return Memory(words, padding, states, self.attention.key(states)), first

    def step(self, memory: Memory, last: Step, embedded: Tensor) -> Step:
        """Read one word. Training, sampling and beam search all decode by this."""
        inputs = torch.cat([embedded, last.context], 1)
        hidden, cell = self.decoder(inputs, (last.hidden, last.cell))
        coverage = last.coverage + last.attention
        attention = self.attention(memory, hidden, coverage)
        context = (attention[:, None] @ memory.states).squeeze(1)
        return Step(embedded, hidden, cell, context, attention, coverage)

    def final_distribution(self, memory: Memory, step: Step) -> Tensor:
        """Equation 4, [B, V + S]: a plot has at most S unknown words."""
        generated = functional.pad(self._logits(step).softmax(1), (0, memory.words.shape[1]))
        if not self.architecture.pointer:
            return generated
        generating = self._gate(step).sigmoid()[:, None]
        copied = (1 - generating) * step.attention
        return generated.mul_(generating).scatter_add_(1, memory.words, copied)

    def read(self, memory: Memory, first: Step, endings: Sequence[Sequence[int]]) -> Reading:
        """Decode with the words given, `END` and all."""
        words, lengths, padding = self._pad(endings)
        steps = [first]
        for embedded in self.embed(functional.pad(words[:, :-1], (1, 0), value=START)).unbind(1):
            steps.append(self.step(memory, steps[-1], embedded))
        # The output layer is the costliest. It runs once, on all steps and no padding.
        story, _ = (~padding).nonzero(as_tuple=True)
        flat = Step._make(torch.stack(part, 1)[~padding] for part in zip(*steps[1:], strict=True))
        likelihoods = self._log_probability(flat, words[~padding], memory.words[story])
        repeats = torch.minimum(flat.attention, flat.coverage).sum(1)
        nothing = likelihoods.new_zeros(len(endings))
        ending_vector = flat.hidden[lengths.cumsum(0) - 1] - first.hidden  # equation 8
        return Reading(
            nothing.index_add(0, story, likelihoods),
            nothing.index_add(0, story, repeats),
            functional.cosine_similarity(first.hidden, ending_vector),
        )

    def _log_probability(self, step: Step, words: Tensor, plots: Tensor) -> Tensor:
        """[N]: one entry of each `final_distribution`, without making the others."""
        known = self._known(words)
        generated = -functional.cross_entropy(self._logits(step), known, reduction="none")
        if not self.architecture.pointer:
            return generated
        gate = self._gate(step)
        copied = (step.attention * (plots == words[:, None])).sum(1).clamp(min=1e-30).log()
        return torch.logaddexp(
            generated.masked_fill(known != words, -torch.inf) + functional.logsigmoid(gate),
            copied + functional.logsigmoid(-gate),
        )

    def _logits(self, step: Step) -> Tensor:
        return self.output(self.merge(self.dropout(torch.cat([step.hidden, step.context], 1))))

    def _gate(self, step: Step) -> Tensor:
        inputs = torch.cat([step.context, step.hidden, step.embedded], 1)
        return self.generation_probability(inputs).squeeze(1)

    def _known(self, words: Tensor) -> Tensor:
        return words.masked_fill(words >= self.architecture.vocabulary, UNKNOWN)

    def _pad(self, texts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor, Tensor]:
        """The words, each text's length, and where the padding is."""
        device = self.embedding.weight.device
        words = pad_sequence([torch.tensor(one) for one in texts], True, END).to(device)
        lengths = torch.tensor([len(one) for one in texts], device=device)
        return words, lengths, torch.arange(words.shape[1], device=device) >= lengths[:, None]


def _reorder(states: Tensor, places: Tensor) -> Tensor:
    return states.gather(1, places[:, :, None].expand_as(states))
