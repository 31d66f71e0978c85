"""A textbook residual net for Connect Four, as a user would write it."""

from torch import Tensor, nn


def convolution(inputs: int, outputs: int, size: int = 3) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(convolution(width, width), nn.ReLU(), convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.body(x)).relu()


class ResNet(nn.Module):
    def __init__(self, blocks: int = 3, width: int = 32) -> None:
        super().__init__()
        tower = (Block(width) for _ in range(blocks))
        self.trunk = nn.Sequential(convolution(32, width), nn.ReLU(), *tower)
        self.policy = nn.Sequential(
            convolution(width, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(2 * 42, 42)
        )
        hidden = [nn.Flatten(), nn.Linear(42, 64), nn.ReLU()]
        self.value = nn.Sequential(convolution(width, 1, 1), nn.ReLU(), *hidden, nn.Linear(64, 1))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        x = self.trunk(planes)
        return self.policy(x), self.value(x).tanh()
