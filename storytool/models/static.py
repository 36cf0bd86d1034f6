"""The backbone at fixed shapes and addresses, so that a GPU can replay a pass as one CUDA graph.

A GPU does a small pass in less time than Python takes to launch its thousand kernels.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from storytool.models.backbone import Backbone, Reading, Skimmed
from storytool.models.past import Past, extended

# Sizes are these times a power of two, so that a few graphs serve every pass.
FEWEST_TOKENS, FEWEST_SLOTS = 16, 512

# Gives the final and tapped states of whatever its inputs hold by then.
Step = Callable[[], tuple[Tensor, Tensor]]


class StaticBackbone(Backbone):
    """Its `Past` has one layer, which holds the heads of them all and so is copied at once."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._caches: dict[int, Tensor] = {}
        self._inputs: dict[int, Tensor] = {}
        self._steps: dict[tuple[int, int], Step] = {}

    def forward(self, requests: Sequence[tuple[Past, Sequence[int]]]) -> list[Reading]:
        """One at a time: a sequence's place in a shared cache would change its rounding."""
        self.passes += 1
        return [self._read(past, tokens) for past, tokens in requests]

    def skim(self, tokens: Sequence[int]) -> Skimmed:
        """All the layers, since a graph for a part of them would save too little."""
        (reading,) = self([(Past(), tokens)])
        return Skimmed(reading.tapped, reading.past)

    def finish(self, skimmed: Skimmed) -> Past:
        return skimmed.past

    def prepare(self, step: Step) -> Step:
        return step

    def _read(self, past: Past, tokens: Sequence[int]) -> Reading:
        start, count = past.length, len(tokens)
        padded = _rounded_up(count, FEWEST_TOKENS)
        slots = _rounded_up(start + padded, FEWEST_SLOTS)
        if slots not in self._caches:
            heads = self.shape.layers * self.shape.kv_heads
            self._caches[slots] = self.final_norm.new_zeros(2, heads, slots, self.head_width)
        cache = self._caches[slots]
        for kept, parts in zip(cache, zip(*past.memory(0), strict=True), strict=False):
            kept[:, :start] = torch.cat(parts, 1)
        given = torch.tensor([[*tokens, *[0] * (padded - count)], range(start, start + padded)])
        inputs = self._inputs.setdefault(padded, given.to(self.device)).copy_(given)
        if (padded, slots) not in self._steps:
            self._steps[padded, slots] = self.prepare(partial(self._step, inputs, cache))
        final, tapped = (states[:count].clone() for states in self._steps[padded, slots]())
        keys, values = cache[:, :, start : start + count].clone()
        return Reading(final, tapped, Past((extended(past.memory(0), keys, values),)))

    def _step(self, inputs: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        ids, places = inputs
        by_layer = cache.unflatten(1, (self.shape.layers, -1))
        # What earlier passes left in the cache lies beyond these places, and is never seen.
        seen = torch.arange(cache.shape[2], device=self.device) <= places[:, None]

        def attend(depth: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            kept = by_layer[:, depth]
            kept.index_copy_(2, places, torch.stack([keys, values]))
            return functional.scaled_dot_product_attention(
                queries[None], kept[:1], kept[1:], seen, enable_gqa=len(keys) < len(queries)
            )[0]

        return self.states(ids, places, attend, [len(ids)])


class GraphedBackbone(StaticBackbone):
    @cached_property
    def _pool(self) -> Any:
        """The graphs may share memory, as each one's results are copied out at once."""
        return torch.cuda.graph_pool_handle()

    def prepare(self, step: Step) -> Step:
        # Libraries set themselves up on first use, which a graph must not record.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            results = step()

        def replay() -> tuple[Tensor, Tensor]:
            graph.replay()
            return results

        return replay


def _rounded_up(size: int, least: int) -> int:
    return max(least, 1 << (size - 1).bit_length())
