"""Write endings, as extended ids: by beam search, greedily, or by sampling."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from storytool.models.pointer.network import Generator, Memory, Step, take
from storytool.models.pointer.vocabulary import END, START

# Twice the length of all but a few of ROCStories' endings.
ENDING_WORDS = 35


@torch.inference_mode()
def beam_search(
    generator: Generator,
    plot: Sequence[int],
    *,
    width: int,
    begun: Sequence[int] = (),
    forbidden: Callable[[Sequence[int]], list[int]] = lambda _: [],
    limit: int = ENDING_WORDS,
) -> list[tuple[float, list[int]]]:
    """Up to `width` ways from `begun` to `END`, best first by their mean log-probability.

    `forbidden` gives the words that may not follow those written so far.
    """
    memory, step = generator.encode([plot])
    for embedded in generator.embed(memory.words.new_tensor([START, *begun])).split(1):
        step = generator.step(memory, step, embedded)
    beam: list[list[int]] = [[]]
    finished: list[tuple[float, list[int]]] = []
    totals = step.hidden.new_zeros(1)
    for length in range(1, limit + 1):
        scores = generator.final_distribution(memory, step).log_().add_(totals[:, None])
        for row, written in enumerate(beam):
            scores[row, forbidden(written)] = -torch.inf
        room = min(width - len(finished), int(scores.isfinite().sum()))
        totals, places = scores.flatten().topk(room)
        rows, words = places // scores.shape[1], places % scores.shape[1]
        beam = [[*beam[row], word] for row, word in zip(rows.tolist(), words.tolist(), strict=True)]
        finished += [
            (total / length, written)
            for total, written in zip(totals.tolist(), beam, strict=True)
            if written[-1] == END
        ]
        if not (beam := [written for written in beam if written[-1] != END]):
            break
        live = words != END
        totals, memory = totals[live], take(memory, rows[live])
        step = generator.step(memory, take(step, rows[live]), generator.embed(words[live]))
    return sorted(finished, reverse=True)


@torch.no_grad()
def roll_out(
    generator: Generator, memory: Memory, step: Step, pick: Callable[[Tensor], Tensor]
) -> list[list[int]]:
    """An ending for each plot, with `END` unless it ran out of words."""
    endings: list[list[int]] = [[] for _ in memory.words]
    stories = torch.arange(len(endings), device=memory.words.device)
    words = torch.full_like(stories, START)
    for _ in range(ENDING_WORDS):
        step = generator.step(memory, step, generator.embed(words))
        words = pick(generator.final_distribution(memory, step))
        for story, word in zip(stories.tolist(), words.tolist(), strict=True):
            endings[story].append(word)
        if not (live := words != END).any():
            break
        if not live.all():
            memory, step = take(memory, live), take(step, live)
            stories, words = stories[live], words[live]
    return endings


def greedy(distribution: Tensor) -> Tensor:
    return distribution.max(1).indices


def sample(distribution: Tensor) -> Tensor:
    """One random number a row, where `torch.multinomial` would draw one for every word."""
    cumulative = distribution.cumsum(1)
    total = cumulative[:, -1:]
    return torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total).squeeze(1)
