"""The usual residual net."""

from torch import Tensor

from inarow.nn._built_in import BuiltInNet


class PlainNet(BuiltInNet):
    """Residual blocks of 3x3 convolutions, with no normalisation. It plays any board size.

    Its arguments are those of `BuiltInNet`.
    """

    kind = "plain"

    def trunk(self, planes: Tensor) -> Tensor:
        return self.blocks(self.stem(planes))

    def heads(self, trunk: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
        return self.policy(trunk).flatten(1), self.value(trunk)
