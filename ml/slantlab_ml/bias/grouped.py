"""Sums and softmaxes within groups of rows. PyTorch Geometric has both, but importing it takes as long as torch."""

import torch
from torch import Tensor


def sum_within(rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """[groups, ...]; zeros for a group without rows."""
    return rows.new_zeros((groups, *rows.shape[1:])).index_add(0, group, rows)


def softmax_within(scores: Tensor, group: Tensor, groups: int) -> Tensor:
    """Over the rows of each group."""
    index = group.view(-1, *[1] * (scores.dim() - 1)).expand_as(scores)
    highest = scores.new_zeros((groups, *scores.shape[1:]))
    highest.scatter_reduce_(0, index, scores.detach(), "amax", include_self=False)
    weights = torch.exp(scores - highest.index_select(0, group))
    return weights / sum_within(weights, group, groups).index_select(0, group)
