"""Computes torch._int_mm, which cuBLAS refuses before compute capability 6.1, exactly."""

from typing import Any

import _oldflame_kernels as kernels
from _oldflame_kernels import Tensor, torch

# So many products of two int8 sum to at most 2**24, and float32 holds every integer up to that.
EXACT_DEPTH = 1024


def product(a: Tensor, b: Tensor, out: Tensor = None) -> Tensor:
    if out is None:
        out = a.new_empty(len(a), b.shape[1], dtype=torch.int32)

    def cost(rows: int, columns: int) -> int:
        return 4 * (rows + columns) * EXACT_DEPTH + 8 * rows * columns

    out.zero_()
    for i, j in kernels.pieces(out.shape, kernels.cut(out.shape, cost, out.device)):
        for k in kernels.spans(len(b), EXACT_DEPTH):
            out[i, j].add_(torch.mm(a[i, k].float(), b[k, j].float()).int())
    return out


def is_product(a: Tensor, b: Tensor, out: Tensor = None) -> bool:
    return bool(
        a.dim() == b.dim() == 2
        and a.shape[1] == len(b)
        and a.numel() * b.numel()
        and kernels.are_alike(a, b)
        and (out is None or (out.shape, out.dtype) == ((len(a), b.shape[1]), torch.int32))
    )


def after_torch(_torch: Any) -> None:
    for name in ("_int_mm", "_int_mm.out"):
        kernels.intercept(name, kernels.when_refused(torch.int8, product, is_product))
