"""The functions of the stand-in for flash_attn. Tensors are (batch, length, heads, width)."""

from typing import Any, Optional, Sequence, Tuple

from _oldflame_attention import attend
from _oldflame_kernels import Tensor, torch

__all__ = [
    "flash_attn_func",
    "flash_attn_kvpacked_func",
    "flash_attn_qkvpacked_func",
    "flash_attn_varlen_func",
    "flash_attn_varlen_kvpacked_func",
    "flash_attn_varlen_qkvpacked_func",
    "index_first_axis",
    "pad_input",
    "unpad_input",
]


def flash_attn_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    softmax_scale: Optional[float] = None,
    causal: bool = False,
    window_size: Sequence[int] = (-1, -1),
    alibi_slopes: Tensor = None,
    deterministic: bool = False,
    return_attn_probs: bool = False,
    *,
    softcap: float = 0.0,
) -> Tensor:
    if softcap or alibi_slopes is not None or return_attn_probs:
        raise NotImplementedError(
            "oldflame's stand-in for flash_attn has no softcap, alibi_slopes or return_attn_probs"
        )
    if q.shape[2] % k.shape[2] or k.shape[:3] != v.shape[:3] or len(q) != len(k):
        raise ValueError("q, k and v do not fit: {}, {}, {}".format(q.shape, k.shape, v.shape))
    if not q.numel() * k.numel():
        return q.new_zeros(*q.shape[:3], v.shape[3])
    shift = k.shape[1] - q.shape[1]  # flash_attn aligns the last rows, and PyTorch the first
    left, right = window_size[0], 0 if causal else window_size[1]
    is_open = right < 0 or right >= q.shape[1] - 1
    band = (None if left < 0 else shift - left, None if is_open else shift + right)
    q, k, v = (tensor.transpose(1, 2) for tensor in (q, k, v))
    return attend(q, k, v, None, dropout_p, band, softmax_scale).transpose(1, 2).contiguous()


def flash_attn_kvpacked_func(q: Tensor, kv: Tensor, *more: Any, **named: Any) -> Tensor:
    return flash_attn_func(q, *kv.unbind(2), *more, **named)


def flash_attn_qkvpacked_func(qkv: Tensor, *more: Any, **named: Any) -> Tensor:
    return flash_attn_func(*qkv.unbind(2), *more, **named)


def flash_attn_varlen_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    *more: Any,
    **named: Any,
) -> Tensor:
    out = q.new_zeros(*q.shape[:2], v.shape[2])
    rows, keys = cu_seqlens_q.tolist(), cu_seqlens_k.tolist()
    for i, j in zip(map(slice, rows, rows[1:]), map(slice, keys, keys[1:])):
        out[i] = flash_attn_func(q[None, i], k[None, j], v[None, j], *more, **named)[0]
    return out


def flash_attn_varlen_kvpacked_func(q: Tensor, kv: Tensor, *more: Any, **named: Any) -> Tensor:
    return flash_attn_varlen_func(q, *kv.unbind(1), *more, **named)


def flash_attn_varlen_qkvpacked_func(
    qkv: Tensor, cu_seqlens: Tensor, max_seqlen: int, *more: Any, **named: Any
) -> Tensor:
    q, k, v = qkv.unbind(1)
    lengths = (cu_seqlens, cu_seqlens, max_seqlen, max_seqlen)
    return flash_attn_varlen_func(q, k, v, *lengths, *more, **named)


def index_first_axis(tensor: Tensor, indices: Tensor) -> Tensor:
    return tensor[indices]


def unpad_input(hidden_states: Tensor, attention_mask: Tensor) -> Tuple[Tensor, ...]:
    lengths = attention_mask.sum(-1, dtype=torch.int32)
    indices = attention_mask.flatten().nonzero().flatten()
    starts = torch.nn.functional.pad(lengths.cumsum(0, dtype=torch.int32), (1, 0))
    return hidden_states.flatten(0, 1)[indices], indices, starts, int(lengths.max())


def pad_input(hidden_states: Tensor, indices: Tensor, batch: int, seqlen: int) -> Tensor:
    out = hidden_states.new_zeros(batch * seqlen, *hidden_states.shape[1:])
    out[indices] = hidden_states
    return out.unflatten(0, (batch, seqlen))
