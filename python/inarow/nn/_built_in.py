"""What our two nets share: their model files."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from inarow import _native
from inarow._settings import PathName
from inarow.nn._layers import Layer


class BuiltInNet(nn.Module):
    """A net that our model files hold, and our int8 kernel plays.

    `forward` is `heads` after `trunk`. A subclass may add heads of its own on the trunk. It still
    plays in int8, as long as its first two outputs are those of `heads`.
    """

    kind: ClassVar[str]

    def __init__(
        self, game: str, blocks: int, channels: int, value_hidden: int, threat_planes: bool
    ) -> None:
        super().__init__()
        self.game = _native.Position(game).game
        self.channels = channels
        self.architecture: dict[str, Any] = {
            "blocks": blocks,
            "channels": channels,
            "value_hidden": value_hidden,
            "threat_planes": threat_planes,
        }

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

    def _layers(self) -> list[tuple[str, Layer]]:
        return [(name, part) for name, part in self.named_modules() if isinstance(part, Layer)]

    @torch.no_grad()
    def _model_bytes(self, game: str, notes: Mapping[str, str]) -> bytes:
        tensors = {}
        for name, layer in self._layers():
            for key, tensor in layer.file_tensors(name).items():
                # Adding zero turns -0 into 0, so that equal models have equal bytes.
                tensors[key] = (tensor + 0.0).float().flatten().cpu().numpy()
        architecture = {"kind": self.kind, **self.architecture}
        return _native.model_bytes(game, architecture, tensors, dict(notes))

    def _read(self, tensors: dict[str, Tensor]) -> None:
        for name, layer in self._layers():
            layer.read(name, tensors)


def check_plays(trained: str, asked: str) -> None:
    """One of our nets plays any board size and win rule with its own k and gravity."""
    own, other = _native.Position(trained), _native.Position(asked)
    if (own.k, own.gravity) != (other.k, other.gravity):
        raise ValueError(f"the net is for {trained}, and cannot play {asked}")
