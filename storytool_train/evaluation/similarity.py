"""How near an ending is to its plot, by the four embedding scores of *From Plots to Endings*.

One small sentence encoder stands in for both its Skip-Thought and its GloVe vectors.
"""

from collections.abc import Callable, Sequence
from statistics import mean

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from storytool.models.download import fetch_files
from storytool.models.manifest import BaseName
from storytool.progress import Progress
from storytool.sentences import split_sentences
from storytool.words import folded_words

ENCODER = BaseName(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
NAMES = ("STCS-p", "EACS-p", "VECS-p", "GMS-p")
_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_BATCH = 64


class Encoder:
    """Gives each text a unit vector, and remembers it."""

    def __init__(self, progress: Progress) -> None:
        folder = fetch_files(ENCODER, _FILES, progress)
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._model = transformers.AutoModel.from_pretrained(folder)
        self._vectors: dict[str, Tensor] = {}

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        new = sorted(set(texts) - self._vectors.keys(), key=lambda text: (len(text), text))
        for first in range(0, len(new), _BATCH):
            batch = new[first : first + _BATCH]
            tokens = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            states = self._model(**tokens).last_hidden_state * tokens["attention_mask"][:, :, None]
            self._vectors.update(zip(batch, normalize(states.sum(1)), strict=True))
        return torch.stack([self._vectors[text] for text in texts])


def similarity_scores(
    endings: Sequence[str], plots: Sequence[str], encode: Callable[[Sequence[str]], Tensor]
) -> dict[str, float | None]:
    """Times 100. A missing ending scores 0."""
    units = {text: (_sentences(text), folded_words(text)) for text in (*endings, *plots) if text}
    # All at once first, so that the encoder has full batches.
    encode(list({one for sentences, words in units.values() for one in (*sentences, *words)}))

    def compare(ending: str, plot: str) -> list[float]:
        (ending_sentences, ending_words), (plot_sentences, plot_words) = (
            map(encode, units[text]) for text in (ending, plot)
        )
        cosines = normalize(ending_words) @ normalize(plot_words).T
        return [
            _cosine(ending_sentences.mean(0), plot_sentences.mean(0)),
            _cosine(ending_words.mean(0), plot_words.mean(0)),
            _cosine(_extrema(ending_words), _extrema(plot_words)),
            (cosines.amax(0).mean() + cosines.amax(1).mean()).item() / 2,
        ]

    rows = [
        compare(ending, plot) if ending else [0.0] * len(NAMES)
        for ending, plot in zip(endings, plots, strict=True)
    ]
    columns = zip(*rows, strict=True)
    return {name: 100 * mean(column) for name, column in zip(NAMES, columns, strict=True)}


def _sentences(text: str) -> list[str]:
    """A plot is read a sentence at a time, as the encoder takes no long text."""
    return [sentence.text for sentence in split_sentences(text)] or [text]


def _extrema(vectors: Tensor) -> Tensor:
    """In each dimension, the value farthest from zero."""
    return vectors.gather(0, vectors.abs().argmax(0, keepdim=True))[0]


def _cosine(one: Tensor, other: Tensor) -> float:
    return cosine_similarity(one, other, dim=0).item()
