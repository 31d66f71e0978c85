"""AlphaZero's loss."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from inarow._batches import Batch
from inarow._evaluators import LEAST_LOGIT


def legal_logits(logits: Tensor, batch: Batch[Tensor]) -> Tensor:
    return logits.reshape(batch.legal.shape).float().masked_fill(~batch.legal, LEAST_LOGIT)


def policy_loss(logits: Tensor, batch: Batch[Tensor]) -> Tensor:
    """The mean cross-entropy against the search's policy, over the legal moves."""
    return functional.cross_entropy(legal_logits(logits, batch), batch.policy)


def value_loss(value: Tensor, batch: Batch[Tensor]) -> Tensor:
    """For three logits a position, their mean cross-entropy. For one value, its squared error."""
    if value.numel() == batch.value.numel():
        return functional.mse_loss(value.flatten().float(), batch.value)
    return functional.cross_entropy(value.reshape(batch.wdl.shape).float(), batch.wdl)


def loss(outputs: Sequence[Tensor], batch: Batch[Tensor], value_weight: float = 1.5) -> Tensor:
    """A run's default loss, on the first two outputs. Add your own terms to it."""
    return policy_loss(outputs[0], batch) + value_weight * value_loss(outputs[1], batch)
