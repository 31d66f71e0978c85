"""What our two nets share: the way from a design to modules, and their model files."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from inarow import _native
from inarow._settings import PathName
from inarow.nn._layers import Layer, Steps


class BuiltInNet(nn.Module):
    """A net that our model files hold, and our int8 kernel plays.

    `forward` is `heads` after `trunk`. A subclass may add heads of its own on the trunk. It still
    plays in int8, as long as its first two outputs are those of `heads`.

    Args:
        game: Such as `"connect4"`.
        blocks: Residual blocks.
        channels: The numbers that it keeps for each cell. A model file needs a multiple of 16.
        value_hidden: Units in the value head. A model file needs a multiple of 16.
        threat_planes: Whether it sees the counts of windows and shapes.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        game: str,
        blocks: int = 4,
        channels: int = 32,
        value_hidden: int = 64,
        threat_planes: bool = True,
    ) -> None:
        super().__init__()
        board = _native.Position(game)
        self.game = board.game
        self.k = board.k
        self.gravity = board.gravity
        self.channels = channels
        self.architecture: dict[str, Any] = {
            "blocks": blocks,
            "channels": channels,
            "value_hidden": value_hidden,
            "threat_planes": threat_planes,
        }
        design = _native.describe_net({"kind": self.kind, **self.architecture})
        stem, *blocks_of_trunk = design["trunk"]
        policy, wdl, *other_heads = design["heads"]
        is_on_rows = self.kind == "lines"
        self.stem = Layer([stem["of"]], is_on_rows)
        self.blocks = Steps(blocks_of_trunk, is_on_rows)
        self.policy = Layer([policy["layer"]], is_on_rows)
        self.value = Steps([*design["summary"], {"step": "dense", "of": wdl["layer"]}], is_on_rows)
        for head in other_heads:
            self.add_module(head["name"], Layer([head["layer"]], is_on_rows))

    def trunk(self, planes: Tensor) -> Tensor:
        """From planes `[batch, 32, height, width]` to `[batch, channels, height, width]`."""
        raise NotImplementedError

    def heads(self, trunk: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each cell, and for a win, a draw and a loss."""
        raise NotImplementedError

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        return self.heads(self.trunk(planes), planes)

    def save(self, path: PathName) -> None:
        """Writes a model file, which `net:model=` plays. Heads of your own are left out."""
        _native.publish(path, self._model_bytes(self.game, {}))

    def _layers(self) -> list[Layer]:
        return [part for part in self.modules() if isinstance(part, Layer)]

    @torch.no_grad()
    def _model_bytes(self, game: str, notes: Mapping[str, str]) -> bytes:
        named = {name: it for layer in self._layers() for name, it in layer.file_tensors().items()}
        # Adding zero turns -0 into 0, so that equal models have equal bytes.
        flat = (torch.cat(list(named.values())) + 0.0).float().cpu()
        parts = flat.split([len(tensor) for tensor in named.values()])
        tensors = {name: part.numpy() for name, part in zip(named, parts, strict=True)}
        architecture = {"kind": self.kind, **self.architecture}
        return _native.model_bytes(game, architecture, tensors, dict(notes))

    def _read(self, tensors: dict[str, Tensor]) -> None:
        for layer in self._layers():
            layer.read(tensors)


def check_plays(trained: str, asked: str) -> None:
    """One of our nets plays any board size and win rule with its own k and gravity."""
    own, other = _native.Position(trained), _native.Position(asked)
    if (own.k, own.gravity) != (other.k, other.gravity):
        raise ValueError(f"the net is for {trained}, and cannot play {asked}")
