"""Computes a convolution that cuDNN does not take in float32, a piece at a time.

PyTorch's own kernels copy the input once for each element of the filter, and on Kepler they refuse
bfloat16, which cuDNN takes only from compute capability 8.0.
"""

import math
from typing import Any, Iterator, List, Sequence, Tuple

import _oldflame_kernels as kernels
from _oldflame_kernels import Function, Tensor, torch

Region = Tuple[slice, ...]
ALL = slice(None)
IS_BUILT_WITH_CUDNN = torch.backends.cudnn.is_available()


class Pieces:
    """Cuts the narrow side: a convolution's output, or a transposed one's input.

    Each tile of it depends on, or adds to, a window of the wide side. Windows overlap, and reach
    into the padding, so the pieces themselves are computed without any.
    """

    def __init__(self, x: Tensor, w: Tensor, out_shape: Sequence[int], form: Sequence[Any]) -> None:
        axes = x.dim() - 2
        self.stride, self.padding, dilation = (list(v) * (axes // len(v)) for v in form[:3])
        self.is_transposed, groups = form[3], form[5]
        self.form = (self.stride, [0] * axes, dilation, self.is_transposed, [0] * axes, groups)
        self.reach = [step * (size - 1) + 1 for step, size in zip(dilation, w.shape[2:])]
        self.narrow: Sequence[int] = x.shape if self.is_transposed else out_shape
        self.wide: Sequence[int] = out_shape if self.is_transposed else x.shape
        self.kind = kernels.wide_type(x)
        copies = 0 if has_cudnn() else w[0].numel()

        def cost(samples: int, *tile: int) -> int:
            both = self.narrow[1] * math.prod(tile) + self.wide[1] * math.prod(self.window(tile))
            # Twice, for gradients, or for what the groups are joined into.
            return int(4 * (2 * samples * both + copies * math.prod(tile)))

        sizes = [len(x), *self.narrow[2:]]
        samples, *self.tile = kernels.cut(sizes, cost, x.device, in_order=1)
        self.batches = kernels.spans(len(x), samples)

    def window(self, tile: Sequence[int]) -> List[int]:
        return [(size - 1) * step + far for size, step, far in zip(tile, self.stride, self.reach)]

    def tiles(self) -> Iterator[Tuple[Region, "Window"]]:
        for tile in kernels.pieces(self.narrow[2:], self.tile):
            starts = [i.start * step - pad for i, step, pad in zip(tile, self.stride, self.padding)]
            sizes = self.window([i.stop - i.start for i in tile])
            yield (ALL, ALL, *tile), Window(starts, sizes, self.wide[2:])

    def sums_for(self, target: Tensor) -> Tensor:
        """Zeros in which overlapping windows are added up before they are rounded."""
        if target.dtype is self.kind:
            return target.zero_()
        return torch.zeros_like(target, dtype=self.kind)


class Window:
    def __init__(self, starts: Sequence[int], sizes: Sequence[int], whole: Sequence[int]) -> None:
        self.sizes = sizes
        self.outer: Region = (ALL, ALL)  # where it lies in the whole, without the padding
        self.inner: Region = (ALL, ALL)  # the same part, within the window
        for start, size, length in zip(starts, sizes, whole):
            first = max(start, 0)
            end = max(first, min(start + size, length))
            self.outer += (slice(first, end),)
            self.inner += (slice(first - start, end - start),)

    def read(self, whole: Tensor) -> Tensor:
        part = whole.new_zeros(*whole.shape[:2], *self.sizes, dtype=kernels.wide_type(whole))
        part[self.inner] = whole[self.outer]
        return part

    def add(self, part: Tensor, whole: Tensor) -> None:
        whole[self.outer].add_(part[self.inner])


def forward(native: Function, x: Tensor, w: Tensor, bias: Tensor, *options: Any) -> Tensor:
    form, flags = options[:6], options[6:]
    kind = kernels.wide_type(x)
    w, bias = w.to(kind), None if bias is None else bias.to(kind)
    # With no samples, PyTorch checks the operands and gives the shape.
    out = x.new_empty(len(x), *native(x[:0].to(kind), w, bias, *options).shape[1:])
    pieces = Pieces(x, w, out.shape, form)
    for n in pieces.batches:
        if not pieces.is_transposed:
            for tile, window in pieces.tiles():
                out[n][tile] = native(window.read(x[n]), w, bias, *pieces.form, *flags)
            continue
        sums = pieces.sums_for(out[n])
        for tile, window in pieces.tiles():
            window.add(native(x[n][tile].to(kind), w, None, *pieces.form, *flags), sums)
        out[n] = sums if bias is None else sums.add_(bias.view(-1, *[1] * (x.dim() - 2)))
    return out


def backward(native: Function, grad: Tensor, x: Tensor, w: Tensor, _: Any, *options: Any) -> Any:
    form, wanted = options[:6], options[6]
    pieces = Pieces(x, w, grad.shape, form)
    kind = pieces.kind
    wide_w, rest = w.to(kind), (None, *pieces.form, [wanted[0], wanted[1], False])
    dx = torch.empty_like(x) if wanted[0] else None
    dw = torch.zeros_like(wide_w) if wanted[1] else None
    for n in pieces.batches if wanted[0] or wanted[1] else []:
        sums = None if dx is None else pieces.sums_for(dx[n])
        for tile, window in pieces.tiles():
            if pieces.is_transposed:
                parts = native(window.read(grad[n]), x[n][tile].to(kind), wide_w, *rest)
            else:
                parts = native(grad[n][tile].to(kind), window.read(x[n]), wide_w, *rest)
            if sums is not None and pieces.is_transposed:
                sums[tile] = parts[0]
            elif sums is not None:
                window.add(parts[0], sums)
            if dw is not None:
                dw += parts[1]
        if dx is not None:
            dx[n] = sums
    db = grad.sum([0, *range(2, grad.dim())], dtype=kind).to(grad.dtype) if wanted[2] else None
    return dx, None if dw is None else dw.to(w.dtype), db


def has_cudnn() -> bool:
    return bool(IS_BUILT_WITH_CUDNN and torch._C._get_cudnn_enabled())


def is_left_alone(x: Tensor) -> bool:
    return has_cudnn() and (x.dtype is not torch.bfloat16 or kernels.capability(x.device) >= (8, 0))


def is_plain(x: Tensor, w: Tensor, *others: Tensor) -> bool:
    given = [tensor for tensor in others if tensor is not None]
    return bool(
        x.is_floating_point()
        and 3 <= x.dim() == w.dim() <= 5
        and x.numel() * w.numel()
        and kernels.are_alike(x, w, *given)
    )


def unfolds_much(x: Tensor, w: Tensor, stride: Sequence[int], is_transposed: bool) -> bool:
    """Whether PyTorch's copy of one sample and group is too large to go unnoticed."""
    if x.dim() < 3 or w.dim() < 3 or min(stride, default=0) < 1:
        return False
    places = math.prod(x.shape[2:]) // (1 if is_transposed else math.prod(stride))
    return bool(places * math.prod(w.shape[1:]) * x.element_size() > kernels.LEAST_ROOM)


def after_torch(_torch: Any) -> None:
    own_forward = kernels.own_kernel("_convolution", "CompositeExplicitAutograd")
    own_backward = kernels.own_kernel("convolution_backward", "CompositeExplicitAutograd")
    small_forward = kernels.when_refused(
        torch.bfloat16, lambda *all_: forward(own_forward, *all_), lambda *all_: is_plain(*all_[:3])
    )
    small_backward = kernels.when_refused(
        torch.bfloat16,
        lambda *all_: backward(own_backward, *all_),
        lambda grad, x, w, *_: is_plain(x, w, grad),
    )

    def convolution(x: Tensor, w: Tensor, bias: Tensor, *options: Any) -> Tensor:
        if options[8] and is_left_alone(x):
            return own_forward(x, w, bias, *options)
        # A traced model remembers that cuDNN was on where it was made.
        options = (*options[:8], options[8] and has_cudnn(), *options[9:])
        if unfolds_much(x, w, options[0], options[3]) and is_plain(x, w, bias):
            with kernels.without_autocast():
                return forward(own_forward, x, w, bias, *options)
        return small_forward(own_forward, x, w, bias, *options)

    def convolution_backward(grad: Tensor, x: Tensor, w: Tensor, *options: Any) -> Any:
        if is_left_alone(x):
            return own_backward(grad, x, w, *options)
        if unfolds_much(x, w, options[1], options[4]) and is_plain(x, w, grad):
            with kernels.without_autocast():
                return backward(own_backward, grad, x, w, *options)
        return small_backward(own_backward, grad, x, w, *options)

    kernels.register("_convolution", convolution, kernels.DEVICE)
    kernels.register("convolution_backward", convolution_backward, kernels.DEVICE)
