"""Our nets and our loss, as ordinary PyTorch."""

import inarow._torch  # noqa: F401  (It explains a missing PyTorch.)
from inarow.nn._built_in import BuiltInNet
from inarow.nn._files import load, load_weights
from inarow.nn._line_net import LineNet
from inarow.nn._loss import loss, policy_loss, value_loss
from inarow.nn._plain_net import PlainNet

__all__ = [
    "BuiltInNet",
    "LineNet",
    "PlainNet",
    "load",
    "load_weights",
    "loss",
    "policy_loss",
    "value_loss",
]
