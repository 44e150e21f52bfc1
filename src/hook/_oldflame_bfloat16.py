"""Computes in float32, a piece at a time, the bfloat16 products that the card refuses."""

import functools
from typing import Any

import _oldflame_kernels as kernels
from _oldflame_hook import settings
from _oldflame_kernels import Tensor, torch

# Each with the number of axes of its last operand. `mv`, `linear`, `matmul` and others call these.
PRODUCTS = {"addmv": 1, "mm": 2, "addmm": 2, "_addmm_activation": 2, "bmm": 3, "baddbmm": 3}
IN_PLACE = ("addmv", "addmm", "baddbmm")

# What has no bfloat16 on any card before PyTorch 2.3 or so, and today's models use.
LATE_OPERATORS = """
    tril triu reflection_pad1d reflection_pad1d_backward replication_pad1d replication_pad2d
    replication_pad3d upsample_bicubic2d upsample_bicubic2d_backward upsample_bilinear2d
    upsample_bilinear2d_backward upsample_linear1d upsample_linear1d_backward upsample_nearest1d
    upsample_nearest1d_backward upsample_nearest2d upsample_nearest2d_backward upsample_nearest3d
    upsample_nearest3d_backward upsample_trilinear3d upsample_trilinear3d_backward
"""


def multiply(out: Tensor, a: Tensor, b: Tensor, addend: Tensor, beta: Any, alpha: Any) -> None:
    """out = beta * addend + alpha * a @ b for batches, summed in float32 and rounded once."""

    def cost(batch: int, rows: int, columns: int, depth: int) -> int:
        return 4 * batch * (rows * depth + depth * columns + rows * columns)

    *piece, deep = kernels.cut([*out.shape, a.shape[2]], cost, out.device, in_order=1)
    for n, i, j in kernels.pieces(out.shape, piece):
        if beta == 0:  # then even a NaN in the addend counts for nothing
            total = torch.zeros_like(out[n, i, j], dtype=torch.float32)
        else:
            total = addend[n, i, j].float().mul_(beta)
        for k in kernels.spans(a.shape[2], deep):
            total.baddbmm_(a[n, i, k].float(), b[n, k, j].float(), alpha=alpha)
        out[n, i, j] = total
        del total


def product(*operands: Tensor, out: Tensor, beta: Any = 1, alpha: Any = 1) -> Tensor:
    def as_batch(tensor: Tensor) -> Tensor:
        matrix = tensor[:, None] if tensor.dim() == 1 else tensor
        return matrix[None] if matrix.dim() == 2 else matrix

    *addends, a, b = operands
    addend = addends[0].expand(out.shape) if addends else out
    target, a, b, addend = map(as_batch, (out, a, b, addend))
    multiply(target, a, b, addend, beta if addends else 0, alpha)
    return out


def activated_product(*operands: Tensor, use_gelu: bool = False, **options: Any) -> Tensor:
    out = product(*operands, **options)
    return torch.ops.aten.gelu_(out) if use_gelu else out.relu_()


def is_product(rank: int, *operands: Tensor, out: Tensor, **_: Any) -> bool:
    *addends, a, b = operands
    return bool(
        (a.dim(), b.dim()) == (max(rank, 2), rank)
        and (*a.shape[:-2], a.shape[-1]) == b.shape[: a.dim() - 1]
        and out.shape == a.shape[:-1] + b.shape[a.dim() - 1 :]
        and all(addend.dim() <= out.dim() for addend in addends)
        and a.numel() * b.numel()
        and kernels.are_alike(out, *operands)
    )


def in_float32(name: str, *arguments: Any, **options: Any) -> Tensor:
    wide = [part.float() if isinstance(part, torch.Tensor) else part for part in arguments]
    return kernels.operator(name)(*wide, **options).to(torch.bfloat16)


def are_all_alike(*arguments: Any, **_: Any) -> bool:
    return kernels.are_alike(*(part for part in arguments if isinstance(part, torch.Tensor)))


def widening(name: str) -> kernels.Function:
    return kernels.when_refused(torch.bfloat16, functools.partial(in_float32, name), are_all_alike)


def adapt_product(name: str, rank: int) -> None:
    """The composite kernels of its other forms check the operands, and call the one with out=."""
    instead = activated_product if name == "_addmm_activation" else product
    kernel = kernels.when_refused(torch.bfloat16, instead, functools.partial(is_product, rank))
    kernels.intercept(name + ".out", kernel)
    composite = "CompositeExplicitAutogradNonFunctional"
    if name in IN_PLACE:
        kernels.register(name + "_", kernels.own_kernel(name + "_", composite), kernels.DEVICE)
    with_out = kernels.own_kernel(name + ".out", kernels.DEVICE)

    def functional(native: kernels.Function, *operands: Tensor, **options: Any) -> Tensor:
        if operands[-1].dtype is torch.bfloat16:
            return native(*operands, **options)
        return with_out(*operands, out=operands[-1].new_empty(0), **options)  # the short way

    kernels.replace(name, functional, composite)


def after_torch(_torch: Any) -> None:
    oldest = min(map(float, settings["cards"]), default=0.0)
    for name, rank in PRODUCTS.items():
        if oldest < (7.0 if rank == 3 else 5.0):  # after Kepler only batches are refused
            adapt_product(name, rank)
    if oldest < 5.0:
        kernels.intercept("dot", widening("dot"))
    if kernels.RELEASE < (2, 3):
        for name in LATE_OPERATORS.split():
            kernels.replace(name, widening(name), "CompositeExplicitAutogradNonFunctional")
        # Autocast refuses bfloat16 unless this is true. Later releases give this answer themselves.
        torch.cuda.is_bf16_supported = lambda *_, **__: torch.cuda.is_available()
