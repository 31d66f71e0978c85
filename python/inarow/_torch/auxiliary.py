"""The default net with the heads that only its training has."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from inarow import _native
from inarow.nn._layers import Layer
from inarow.nn._line_net import LineNet


class Auxiliary(NamedTuple):
    """The targets of one head, by row and column."""

    chances: Tensor
    weights: Tensor
    usual_logits: Tensor
    """Added to the net's outputs, so that an output of 0 is already a fair guess."""


class WithAuxiliaryHeads(LineNet):
    """Its third output has the logits of each further head, by name."""

    def __init__(self, game: str, **architecture: Any) -> None:
        super().__init__(game, **architecture)
        heads = _native.describe_net({"kind": self.kind, **architecture})["auxiliary_heads"]
        self.reads = {head["name"]: head["reads"] for head in heads}
        self.auxiliary = nn.ModuleDict({it["name"]: Layer([it["layer"]], True) for it in heads})

    @classmethod
    def around(cls, net: LineNet) -> "WithAuxiliaryHeads":
        """Its further heads start at zero, so that they do not tear at what `net` has learned."""
        extended = cls(net.game, **net.architecture)
        for weights in extended.auxiliary.parameters():
            nn.init.zeros_(weights)
        extended.load_state_dict(net.state_dict(), strict=False)
        return extended

    def forward(self, planes: Tensor) -> tuple[Any, ...]:
        cells, lines = self._cells(planes)
        *steps, wdl = self.value.children()
        summary = cells
        for step in steps:
            summary = step(summary, lines)
        inputs = {"trunk": cells, "summary": summary}
        further = {name: head(inputs[self.reads[name]]) for name, head in self.auxiliary.items()}
        return lines.boards_of(self.policy(cells)).flatten(1), wdl(summary), further


def auxiliary_loss(logits: dict[str, Tensor], targets: dict[str, Auxiliary]) -> Tensor:
    """The binary cross-entropies, summed over the batch."""
    losses = [
        functional.binary_cross_entropy_with_logits(
            logits[name].float() + usual_logits, chances, weights, reduction="sum"
        )
        for name, (chances, weights, usual_logits) in targets.items()
    ]
    return torch.stack(losses).sum()
