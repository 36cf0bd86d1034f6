"""What the backbone remembers of the tokens that it has read, and attention over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

# Keys and values, each [kv_heads, tokens, head width].
Part = tuple[Tensor, Tensor]
# One layer's memory.
Memory = tuple[Part, ...]
# A shorter part is copied to make it longer. A longer one is shared by all that follows it.
PART_TOKENS = 48


@dataclass(frozen=True)
class Past:
    """It never changes, so any number of continuations can start from one."""

    layers: tuple[Memory, ...] = ()

    @property
    def length(self) -> int:
        return sum(keys.shape[1] for keys, _ in self.memory(0))

    def memory(self, depth: int) -> Memory:
        return self.layers[depth] if self.layers else ()

    def first(self, count: int) -> "Past":
        if count >= self.length:
            return self
        return Past(tuple(_first(memory, count) for memory in self.layers))


class Apart:
    """Attention for sequences laid end to end, of `counts` tokens each. Call it layer by layer."""

    def __init__(self, pasts: Sequence[Past], counts: list[int]) -> None:
        self._pasts, self._counts = pasts, counts
        self._memories: list[list[Memory]] = [[] for _ in pasts]

    def __call__(self, depth: int, *heads: Tensor) -> Tensor:
        attended, parts = [], (one.split(self._counts, 1) for one in heads)
        for past, kept, queries, keys, values in zip(
            self._pasts, self._memories, *parts, strict=True
        ):
            mixed, memory = attend(queries, keys, values, past.memory(depth))
            kept.append(memory)
            attended.append(mixed)
        return torch.cat(attended, 1)

    def new_pasts(self) -> list[Past]:
        return [Past(tuple(kept)) for kept in self._memories]


def attend(queries: Tensor, keys: Tensor, values: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
    """Causal attention for new tokens, [heads, tokens, head width], and the memory with them."""
    if not memory:
        keys, values = keys.contiguous(), values.contiguous()
        mixed = functional.scaled_dot_product_attention(
            queries[None], keys[None], values[None], is_causal=True, enable_gqa=True
        )
        return mixed[0], ((keys, values),)
    memory = extended(memory, keys, values)
    lengths, (_, count, width) = [keys.shape[1] for keys, _ in memory], queries.shape
    grouped = queries.reshape(len(keys), -1, width) * width**-0.5
    scores = torch.cat([grouped @ keys.mT for keys, _ in memory], 2)
    future = scores.new_full((count, sum(lengths)), -torch.inf).triu(sum(lengths) - count + 1)
    weights = (scores.unflatten(1, (-1, count)) + future).softmax(3).flatten(1, 2).split(lengths, 2)
    mixed = torch.stack([part @ values for part, (_, values) in zip(weights, memory, strict=True)])
    return mixed.sum(0).view(queries.shape), memory


def extended(memory: Memory, keys: Tensor, values: Tensor) -> Memory:
    if memory and memory[-1][0].shape[1] < PART_TOKENS:
        last_keys, last_values = memory[-1]
        return (
            *memory[:-1],
            (torch.cat([last_keys, keys], 1), torch.cat([last_values, values], 1)),
        )
    return (*memory, (keys.contiguous(), values.contiguous()))


def _first(memory: Memory, count: int) -> Memory:
    parts = []
    for keys, values in memory:
        if count > 0:
            parts.append((keys[:, :count], values[:, :count]))
        count -= keys.shape[1]
    return tuple(parts)
