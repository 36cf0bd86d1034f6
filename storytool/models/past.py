"""What the backbone remembers of the tokens that it has read, and attention over it."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

# Keys and values, each [kv_heads, tokens, head width].
Part = tuple[Tensor, Tensor]
# One layer's memory: what the first pass read, and then all that came later.
Memory = tuple[Part, ...]


@dataclass(frozen=True)
class Past:
    """It never changes, so any number of continuations can start from one.

    The first part is long, and they share it; only the second is copied as it grows.
    """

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


def attend(queries: Tensor, keys: Tensor, values: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
    """Causal attention for new tokens, [heads, tokens, head width], and the memory with them."""
    if not memory:
        keys, values = keys.contiguous(), values.contiguous()
        mixed = functional.scaled_dot_product_attention(
            queries[None], keys[None], values[None], is_causal=True, enable_gqa=True
        )
        return mixed[0], ((keys, values),)
    for earlier_keys, earlier_values in memory[1:]:
        keys, values = torch.cat([earlier_keys, keys], 1), torch.cat([earlier_values, values], 1)
    (shared_keys, shared_values), (_, count, width) = memory[0], queries.shape
    grouped = queries.reshape(len(keys), -1, width) * width**-0.5
    scores = torch.cat([grouped @ shared_keys.mT, grouped @ keys.mT], 2)
    total = scores.shape[2]
    future = scores.new_full((count, total), -torch.inf).triu(total - count + 1)
    weights = (scores.unflatten(1, (-1, count)) + future).softmax(3).flatten(1, 2)
    on_shared, on_own = weights.split([shared_keys.shape[1], keys.shape[1]], 2)
    mixed = on_shared @ shared_values + on_own @ values
    return mixed.view(queries.shape), (memory[0], (keys, values))


def _first(memory: Memory, count: int) -> Memory:
    parts = []
    for keys, values in memory:
        if count > 0:
            parts.append((keys[:, :count], values[:, :count]))
        count -= keys.shape[1]
    return tuple(parts)
