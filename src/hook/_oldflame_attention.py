"""Attention in memory that grows with the length, where PyTorch would take its square.

PyTorch's memory-efficient kernel takes no bfloat16 on these cards and no grouped heads, so it is
given float32 and a key for every head. Where it cannot serve, as on Kepler, _oldflame_tiles does.
"""

import math
from typing import Any, Optional

import _oldflame_kernels as kernels
from _oldflame_hook import load
from _oldflame_kernels import Function, Tensor, torch

MATH = 0  # what torch._fused_sdp_choice calls the kernel that takes the square
MOST_SAMPLES = 65535  # that the efficient kernel can be launched for
NAME = "scaled_dot_product_attention"
own_attention = kernels.own_kernel(NAME, "CompositeImplicitAutograd")


def is_large(scores: int) -> bool:
    """Free memory has no say, or a checkpoint's second pass might take another way."""
    return 4 * scores > kernels.LEAST_ROOM


def is_misjudged(q: Tensor) -> bool:
    """Before 2.3 PyTorch may give bfloat16 to the efficient kernel, which has no code for it."""
    return kernels.RELEASE < (2, 3) and q.dtype is torch.bfloat16


def for_kernel(mask: Tensor) -> Tensor:
    """The efficient kernel scales the mask, and the lowest finite number must stay finite."""
    if mask is None or mask.dtype is torch.bool:
        return mask
    return mask.float().clamp(min=-1e30).masked_fill_(mask == -math.inf, -math.inf)


def for_each_head(shared: Tensor, heads: slice, group: int) -> Tensor:
    """Widened before it is repeated, so that its gradient is summed before it is rounded."""
    first, last = heads.start // group, (heads.stop - 1) // group
    wide = shared[:, first : last + 1].float().contiguous()
    if group == 1:
        return wide
    return torch.stack([wide[:, h // group - first] for h in range(heads.start, heads.stop)], 1)


def is_fused(q: Tensor, k: Tensor, v: Tensor, *options: Any, **named: Any) -> bool:
    try:
        return bool(torch._fused_sdp_choice(q, k, v, *options, **named) != MATH)
    except RuntimeError:  # the program has forbidden every kernel that would serve
        return False


def fused(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout: float, is_causal: bool, scale: float
) -> Optional[Tensor]:
    """None if the efficient kernel declines even float32."""
    part_of, group = load("tiles").part_of, q.shape[1] // k.shape[1]
    length, width = k.shape[2], k.shape[3] + v.shape[3]
    if mask is not None:
        mask = mask.expand(-1, -1, -1, length)  # the kernel repeats it along the other axes only

    def cost(samples: int, heads: int, rows: int) -> int:
        taken = 4 * width * (samples * heads * rows + (samples * heads - 1) * length)
        if mask is not None:
            taken += 12 * math.prod(map(min, mask.shape, (samples, heads, rows, length)))
        return int(taken)

    sizes = list(q.shape[:3])
    if dropout or (torch.is_grad_enabled() and any(t.requires_grad for t in (q, k, v))):
        # Autograd would keep every piece, and a checkpoint's two passes must draw the same numbers.
        piece = sizes
        if mask is not None and is_large(mask.numel()):
            return None  # each layer would keep a copy of it
    else:
        piece = kernels.cut(sizes, cost, q.device, in_order=3)
        if is_causal:
            piece[2] = sizes[2]  # the kernel counts rows from the first that it is given

    if piece[0] > MOST_SAMPLES:
        return None
    out = q.new_empty(*sizes, v.shape[3])
    for n, h in kernels.pieces(sizes[:2], piece[:2]):
        keys, values = (for_each_head(t[n], h, group) for t in (k, v))
        for i in kernels.spans(sizes[2], piece[2]):
            queries = q[n, h, i].float().contiguous()
            part = None if mask is None else for_kernel(part_of(mask, n, h, i))
            operands = [queries, keys, values, part, dropout, is_causal]
            if not is_fused(*operands):
                return None
            if kernels.RELEASE >= (2, 1):
                out[n, h, i] = own_attention(*operands, scale=scale)
            else:
                operands[0] = queries * (scale * math.sqrt(q.shape[3]))
                out[n, h, i] = own_attention(*operands)
    return out


def attend(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout: float, band: Any, scale: Optional[float]
) -> Tensor:
    """Takes four axes, with a multiple of k's heads in q. _oldflame_tiles describes the band."""
    scale = q.shape[3] ** -0.5 if scale is None else scale
    may_fuse = (
        band in ((None, None), (None, 0))
        and q.dtype is not torch.float64
        and not (mask is not None and mask.requires_grad)
        and (not q.is_cuda or kernels.capability(q.device) >= (5, 0))
    )
    with kernels.without_autocast():
        out = fused(q, k, v, mask, dropout, band[1] == 0, scale) if may_fuse else None
        return load("tiles").attend(q, k, v, mask, dropout, band, scale) if out is None else out


def attend_batches(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, *options: Any) -> Tensor:
    """Takes any number of axes. Those of q, k and v before the heads are the same."""
    if mask is not None:
        mask = mask[(None,) * (q.dim() - mask.dim())]
    if q.dim() < 4:
        return attend_batches(q[None], k[None], v[None], mask, *options).squeeze(0)
    if q.dim() == 4:
        return attend(q, k, v, mask, *options)
    masks = [None] * len(q) if mask is None else mask.expand(len(q), *mask.shape[1:])
    return torch.stack([attend_batches(*each, *options) for each in zip(q, k, v, masks)])


def is_ordinary(*tensors: Tensor) -> bool:
    """False while PyTorch traces or transforms a program, which only its own code can follow."""
    python = torch._C.DispatchKey.Python
    return not (
        any(t is not None and torch._C._dispatch_keys(t).has(python) for t in tensors)
        or any(t is not None and (t.is_nested or t.layout != torch.strided) for t in tensors)
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
    )


def broadcast(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, is_grouped: bool) -> Any:
    """The operands for attend_batches. None if they do not fit, which PyTorch will explain."""
    if not (q.is_floating_point() and kernels.are_alike(q, k, v) and k.numel() * v.numel()):
        return None
    if q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        return None
    try:
        shared = torch.broadcast_shapes(k.shape[:-2], v.shape[:-2])
        may_share = shared and q.dim() > 2 and (is_grouped or shared[-1] == 1)
        if may_share and q.shape[-3] % shared[-1] == 0:
            leading = torch.broadcast_shapes(q.shape[:-2], (*shared[:-1], 1))
            shared = (*leading[:-1], shared[-1])
        else:
            leading = shared = torch.broadcast_shapes(q.shape[:-2], shared)
        if mask is not None:
            mask.expand(*leading, q.shape[-2], k.shape[-2])
    except RuntimeError:
        return None
    if mask is not None:
        if mask.device != q.device or mask.dtype not in (torch.bool, torch.float32, q.dtype):
            return None
        if not mask.requires_grad:  # converting an expanded mask would fill it out
            mask = mask[tuple(slice(None if step else 1) for step in mask.stride())]
    k, v = (t.expand(*shared, -1, -1) for t in (k, v))
    return q.expand(*leading, -1, -1), k, v, mask


def attention(q: Tensor, k: Tensor, v: Tensor, *more: Any, **named: Any) -> Tensor:
    """The dispatcher leaves out the last arguments where they have their defaults."""
    scores = math.prod(q.shape[:-1]) * k.shape[-2] if q.dim() > 1 < k.dim() else 0
    # A symbolic size must not be compared.
    if type(scores) is not int or not (is_large(scores) or is_misjudged(q)):
        return own_attention(q, k, v, *more, **named)
    mask, dropout, is_causal = more + (None, 0.0, False)[len(more) :]
    given = (q, k, v, mask, dropout, is_causal)
    if not (q.numel() and scores and v.dim() > 1 and is_ordinary(q, k, v, mask)):
        return own_attention(*given, **named)
    is_native = (
        (is_causal and mask is not None)  # an error, though not to every kernel
        or not 0 <= dropout <= 1
        or (dropout and q.is_cuda and torch.cuda.is_current_stream_capturing())
        or kernels.capability(q.device) >= (8, 0)
        or (not is_misjudged(q) and is_fused(*given, **named))
    )
    operands = None if is_native else broadcast(q, k, v, mask, named.get("enable_gqa", False))
    if operands is None:
        return own_attention(*given, **named)
    q, k, v, mask = operands
    band = (None, 0 if is_causal else None)
    return attend_batches(q, k, v, mask, dropout, band, named.get("scale"))


def multi_head(native: Function, *arguments: Any) -> Any:
    """torch.nn's layers take this short cut when they infer, and it makes the scores itself."""
    x, k, v, _, heads, w, bias, out_w, out_bias, *given = arguments
    mask, has_weights, _, mask_type = given + [None, True, True, None][len(given) :]
    is_plain = not has_weights and x.dim() == 3 and x.shape == k.shape == v.shape and x.numel()
    if not (is_plain and (is_large(len(x) * heads * x.shape[1] ** 2) or is_misjudged(x))):
        return native(*arguments)
    linear = torch.nn.functional.linear
    with kernels.without_autocast():
        q, k, v = (
            linear(*parts).unflatten(2, (heads, -1)).transpose(1, 2)
            for parts in zip((x, k, v), w.chunk(3), bias.chunk(3))
        )
        if mask is not None:  # it marks what is hidden, and type 1 has a row for each sample
            mask = mask[:, None, None] if mask_type == 1 and mask.dim() == 2 else mask
            mask = mask[tuple(slice(None if step else 1) for step in mask.stride())] == 0
        out = attention(q, k, v, mask).transpose(1, 2).flatten(2)
        return linear(out, out_w, out_bias), None


def after_torch(_torch: Any) -> None:
    # With only the first key every backward pass would warn, and inference_mode skips the second.
    kernels.register(NAME, attention, kernels.DEVICE)
    kernels.register(NAME, attention, "Autograd" + kernels.DEVICE)
    kernels.intercept("_native_multi_head_attention", multi_head)
