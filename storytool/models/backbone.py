"""The Llama-layout language model that every default task shares.

It is written out here, and not taken from transformers, so that its linear layers can be any
kernel, several sequences of any length share one pass without padding, and start-up is quick.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from storytool.errors import InputError
from storytool.models.past import Apart, Past

VOCABULARY = "embed_tokens"
# Each linear layer, and the published layers that are stacked to make it.
FUSED_LAYERS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}
# From a layer's depth, queries, keys and values, the mixed values: [heads, tokens, head width].
Attention = Callable[[int, Tensor, Tensor, Tensor], Tensor]
# The cosines and sines by which each token's place turns its queries and keys.
Turn = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    kv_heads: int
    context: int
    rope_theta: float
    norm_eps: float

    @classmethod
    def from_hub_config(cls, config: dict[str, Any]) -> "Shape":
        return cls(
            layers=config["num_hidden_layers"],
            width=config["hidden_size"],
            heads=config["num_attention_heads"],
            kv_heads=config["num_key_value_heads"],
            context=config["max_position_embeddings"],
            rope_theta=config.get("rope_parameters", config)["rope_theta"],
            norm_eps=config["rms_norm_eps"],
        )

    def check_room(self, prompt_tokens: int) -> None:
        """A prompt, and all that is written after it, must fit the context."""
        if 4 * prompt_tokens > self.context:
            raise InputError(
                f"A passage of the text comes to {prompt_tokens:,} tokens, too many for its "
                "few words. Remove what is not English prose, or put it in a code block."
            )


@dataclass(frozen=True)
class Reading:
    """What a pass gives for one sequence. Both states are [new tokens, width]."""

    final: Tensor
    tapped: Tensor
    past: Past


@dataclass(frozen=True)
class Skimmed:
    """`past` is of use only to `Backbone.finish`."""

    tapped: Tensor
    past: Past


class Block(nn.Module):
    def __init__(
        self, name: str, linear: Callable[[str], nn.Module], vector: Callable[[str], Tensor]
    ) -> None:
        super().__init__()
        self.qkv, self.out, self.gate_up, self.down = (
            linear(f"{name}.{part}") for part in FUSED_LAYERS
        )
        self.attention_norm = vector(f"{name}.input_layernorm")
        self.mlp_norm = vector(f"{name}.post_attention_layernorm")


class Backbone(nn.Module):
    """`linear` and `vector` supply the weights by name. `tap` is the depth the sketcher reads."""

    def __init__(
        self,
        shape: Shape,
        *,
        tap: int,
        linear: Callable[[str], nn.Module],
        vector: Callable[[str], Tensor],
    ) -> None:
        super().__init__()
        self.shape, self.tap = shape, tap
        self.passes = 0
        # One table serves both ways: `rows` looks tokens up, and calling it gives logits.
        self.vocabulary: Any = linear(VOCABULARY)
        self.layers = nn.ModuleList(
            Block(f"layers.{index}", linear, vector) for index in range(shape.layers)
        )
        self.final_norm = vector("norm")
        self.device = self.final_norm.device
        self.head_width = shape.width // shape.heads
        steps = torch.arange(0, self.head_width, 2, device=self.device) / self.head_width
        self.frequencies = shape.rope_theta**-steps

    def forward(self, requests: Sequence[tuple[Past, Sequence[int]]]) -> list[Reading]:
        """Read more tokens of each sequence, all in one pass over the weights."""
        self.passes += 1
        counts = [len(tokens) for _, tokens in requests]
        ids = [token for _, tokens in requests for token in tokens]
        places = [past.length + i for past, tokens in requests for i in range(len(tokens))]
        inputs = torch.tensor([ids, places], device=self.device)
        apart = Apart([past for past, _ in requests], counts)
        states = self.states(inputs[0], inputs[1], apart, counts)
        finals, tapped = (one.split(counts) for one in states)
        return list(map(Reading, finals, tapped, apart.new_pasts()))

    def skim(self, tokens: Sequence[int]) -> Skimmed:
        """Read a new sequence as far as the tap, which is all that a sketch needs."""
        self.passes += 1
        counts, turn = [len(tokens)], self._turn(torch.arange(len(tokens), device=self.device))
        apart = Apart([Past()], counts)
        state = self.vocabulary.rows(torch.tensor(tokens, device=self.device))
        for depth in range(self.tap):
            state = self._update(
                depth, state, apart(depth, *self._heads(depth, state, turn)), counts
            )
        return Skimmed(state, *apart.new_pasts())

    def finish(self, skimmed: Skimmed) -> Past:
        """The rest of that pass, so that the sequence can go on."""
        state = skimmed.tapped
        counts, turn = [len(state)], self._turn(torch.arange(len(state), device=self.device))
        apart = Apart([Past()], counts)
        for depth in range(self.tap, self.shape.layers):
            mixed = apart(depth, *self._heads(depth, state, turn))
            if depth + 1 < self.shape.layers:  # of the last, only keys and values are wanted
                state = self._update(depth, state, mixed, counts)
        return Past(skimmed.past.layers + apart.new_pasts()[0].layers)

    def states(
        self, ids: Tensor, places: Tensor, attention: Attention, counts: list[int]
    ) -> tuple[Tensor, Tensor]:
        """The final and tapped states of sequences laid end to end, of `counts` tokens each."""
        turn = self._turn(places)
        state = tapped = self.vocabulary.rows(ids)
        for depth in range(self.shape.layers):
            mixed = attention(depth, *self._heads(depth, state, turn))
            state = self._update(depth, state, mixed, counts)
            if depth + 1 == self.tap:
                tapped = state
        return self._norm(state, self.final_norm), tapped

    def logits(self, final: Tensor) -> Tensor:
        return self.vocabulary(final)

    def _norm(self, state: Tensor, gain: Tensor) -> Tensor:
        return functional.rms_norm(state, gain.shape, gain, self.shape.norm_eps)

    def _turn(self, places: Tensor) -> Turn:
        angles = places[:, None] * self.frequencies
        return angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], dim=1)

    def _heads(self, depth: int, state: Tensor, turn: Turn) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [heads, tokens, head width], with positions applied."""
        block: Any = self.layers[depth]
        (cos, sin), heads, kv_heads = turn, self.shape.heads, self.shape.kv_heads
        qkv = block.qkv(self._norm(state, block.attention_norm))
        by_head = qkv.unflatten(1, (-1, self.head_width)).transpose(0, 1)
        placed, values = by_head.split([heads + kv_heads, kv_heads])
        placed = placed * cos + placed.roll(self.head_width // 2, dims=2) * sin
        queries, keys = placed.split([heads, kv_heads])
        return queries, keys, values

    def _update(self, depth: int, state: Tensor, mixed: Tensor, counts: list[int]) -> Tensor:
        """The state after a layer, given what its attention has mixed."""
        block: Any = self.layers[depth]
        state = state + block.out(mixed.transpose(0, 1).flatten(1))
        gate, up = block.gate_up(self._norm(state, block.mlp_norm)).chunk(2, dim=1)
        # By sequence, as silu rounds otherwise at the end of a thread's share of a tensor.
        gate = torch.cat([functional.silu(part) for part in gate.split(counts)])
        return state + block.down(gate * up)
