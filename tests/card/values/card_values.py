"""Gives PyTorch's tensors on the mock card their true values. For PyTorch 2.0 and later.

Each operator is first sent to the card, for its real choice of kernels, its real errors and its real
allocations. The kernels are dropped, so the CPU then computes the result, into the card's memory.
"""

import ctypes
import re

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_flatten, tree_map

aten = torch.ops.aten
host_pointer = ctypes.CDLL(None).mock_card_host_pointer
host_pointer.restype, host_pointer.argtypes = ctypes.c_void_p, [ctypes.c_uint64]

# Their host code reads what a kernel wrote, so they never go to the card.
READ_BACK = (
    "linalg_",
    "_linalg_",
    "cholesky",
    "lu_",
    "_lu_",
    "triangular_solve",
    "multinomial",
    "unique",
    "_unique",
    "nonzero",
    "masked_select",
    "bincount",
    "repeat_interleave",
    "equal",
    "allclose",
    "nms",
    "rnnt_loss",
    "normal",
    "_embedding_bag",
    "_local_scalar_dense",
    "histc",
    "isin",
    "median",
    "nanmedian",
    "embedding_dense_backward",
    "index_put",
    "_index_put_impl",
)
NO_VALUES = (
    "empty",
    "new_empty",
    "resize_",
    "set_",
    "record_stream",
    "_pin_memory",
    "is_pinned",
    "_fused_sdp_choice",
    "_has_compatible",
    "is_same_size",
    "_use_cudnn",
)


def on_card(value):
    return isinstance(value, torch.Tensor) and value.is_cuda


def alias(tensor):
    """A CPU tensor over the same bytes."""
    if tensor._is_zerotensor():
        return torch.zeros(tensor.shape, dtype=tensor.dtype)
    if tensor.numel() == 0:
        return torch.empty(tensor.shape, dtype=tensor.dtype)
    storage = tensor.untyped_storage()
    memory = (ctypes.c_char * storage.nbytes()).from_address(host_pointer(storage.data_ptr()))
    flat = torch.frombuffer(
        memory, dtype=tensor.dtype, count=storage.nbytes() // tensor.element_size()
    )
    view = flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def for_cpu(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    if isinstance(value, torch.Generator) and value.device.type == "cuda":
        return None
    if on_card(value) and value.is_sparse:
        return torch.sparse_coo_tensor(alias(value._indices()), alias(value._values()), value.shape)
    if on_card(value) and value.is_sparse_csr:
        parts = value.crow_indices(), value.col_indices(), value.values()
        return torch.sparse_csr_tensor(*map(alias, parts), value.shape)
    return alias(value) if on_card(value) else value


def attention(query, key, value, *rest, scale=None):
    """Both signatures of the memory-efficient kernel: 2.0's has no bias and no dropout."""
    has_bias = not isinstance(rest[0], bool)
    bias = rest[0] if has_bias else None
    causal = any(rest[3:] if has_bias else rest[1:])
    scores = query.float() @ key.float().transpose(-1, -2) * (scale or query.shape[-1] ** -0.5)
    if causal:
        scores.masked_fill_(torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1), -torch.inf)
    return ((scores if bias is None else scores + bias).softmax(-1) @ value.float(),)


CPU_TWINS = {
    "_scaled_dot_product_efficient_attention": attention,
    "log_sigmoid_backward": lambda grad, x, _: grad * x.neg().sigmoid(),  # the card keeps no buffer
    "cudnn_batch_norm": aten.native_batch_norm,
    "cudnn_batch_norm_backward": lambda x, grad, weight, mean, var, saved_mean, saved_var, eps, _: (
        aten.native_batch_norm_backward(
            grad, x, weight, mean, var, saved_mean, saved_var, True, eps, [True] * 3
        )
    ),
}

# A mode switches these off, though the operators that it calls rely on them.
LAZY_KEYS = ("Conjugate", "Negative", "ZeroTensor")

SLOW_IN_16_BITS = (aten.mm.default, aten.addmm.default, aten.bmm.default, aten.convolution.default)


def widen(value):
    is_narrow = isinstance(value, torch.Tensor) and value.dtype in (torch.half, torch.bfloat16)
    return value.float() if is_narrow else value


def compute(op, args, kwargs):
    """In float32 where the CPU lacks the operator for a 16-bit type, or would take minutes."""
    try:
        if op not in SLOW_IN_16_BITS:
            return op(*args, **kwargs)
    except RuntimeError as error:
        if "not implemented for" not in str(error):
            raise
    wide = tree_map(widen, args)
    result = op(*wide, **tree_map(widen, kwargs))
    return args[0].copy_(result) if wide and result is wide[0] else result


class Values(TorchDispatchMode):
    def __torch_dispatch__(self, op, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        for key in LAZY_KEYS:
            torch._C._dispatch_tls_set_dispatch_key_excluded(key, False)
        name, given = op.__name__.split(".")[0], tree_flatten((args, kwargs))[0]
        wanted = kwargs.get("device")
        is_ours = any(map(on_card, given)) or (wanted is not None and wanted.type == "cuda")
        is_view = any(r.alias_info and not r.alias_info.is_write for r in op._schema.returns)
        if (
            not is_ours
            or is_view
            or name.startswith(NO_VALUES)
            or name in ("_unsafe_view", "_reshape_alias", "meshgrid", "broadcast_tensors")
        ):
            return op(*args, **kwargs)
        if re.search("sparse_(coo|csr|compressed)_tensor", name) or name in (
            "_nnz",
            "sparse_dim",
            "dense_dim",
            "is_coalesced",
            "_coalesced_",
        ):
            return op(*args, **kwargs)
        if name == "_to_copy" and args[0].layout != torch.strided:  # which the driver copies
            return op(*args, **kwargs)
        if "to_sparse" in name or any(on_card(v) and v.layout != torch.strided for v in given):
            return op(*tree_map(for_cpu, args), **tree_map(for_cpu, kwargs)).cuda()
        by_mask = name.startswith("index") and any(
            getattr(v, "dtype", None) is torch.bool for v in given[1:]
        )
        reads_back = name.startswith(READ_BACK) or by_mask
        result = None if reads_back else op(*args, **kwargs)
        torch.cuda.synchronize()
        cpu_args, cpu_kwargs = tree_map(for_cpu, args), tree_map(for_cpu, kwargs)
        true = compute(CPU_TWINS.get(name, op), cpu_args, cpu_kwargs)
        if reads_back:
            if cpu_args and true is cpu_args[0]:
                return args[0]
            result = tree_map(
                lambda v: torch.empty_like(v, device="cuda") if isinstance(v, torch.Tensor) else v,
                true,
            )
        for target, value in zip(tree_flatten(result)[0], tree_flatten(true)[0]):  # noqa: B905
            is_new = isinstance(target, torch.Tensor) and not any(target is v for v in given)
            if is_new and value is not None and target.numel() == value.numel():
                for_cpu(target).copy_(value.reshape(target.shape))
        return result if reads_back or tree_flatten(result)[0] else true


def recurrent(plain):
    """The card's fused cells have no twin on the CPU, so the whole layer is computed there."""

    def layer(*args):
        if not on_card(args[0]):
            return plain(*args)
        with _disable_current_modes(), torch.no_grad():
            plain(*args)
        on_cpu = plain(*tree_map(lambda v: v.cpu() if on_card(v) else v, args))
        return tree_map(lambda part: part.cuda(), on_cpu)

    return layer


def load_library(path, plain=torch.ops.load_library):
    """torchaudio's filter launches its kernel past the dispatcher."""
    plain(path)
    if re.search(r"libtorchaudio\.so$", str(path)):
        torch.ops.torchaudio._lfilter = recurrent(torch.ops.torchaudio._lfilter)


def compiled_at_run_time(source, plain=torch.cuda.jiterator._create_jit_fn, **defaults):
    """NVRTC really compiles it. Its value is known only if it returns plain arithmetic."""
    arithmetic = re.search(r"\((T .*)\) { return ([\w *+-]*); }", source)
    if defaults or not arithmetic:
        return plain(source, **defaults)
    names, formula = arithmetic.groups()
    kernel, twin = plain(source), eval(f"lambda {names.replace('T ', '')}: {formula}")
    return lambda *args: kernel(*args).copy_(twin(*args))


for kind in ("lstm", "gru"):
    setattr(torch._VF, kind, recurrent(getattr(torch._VF, kind)))
torch._cudnn_rnn_flatten_weight = lambda *args: None  # it moves weights with kernels
torch.ops.load_library = load_library
torch.cuda.jiterator._create_jit_fn = compiled_at_run_time
plain_repr = torch.Tensor.__repr__  # it turns modes off, and would read what dropped kernels left
torch.Tensor.__repr__ = lambda tensor, **options: plain_repr(
    tensor.cpu() if tensor.is_cuda else tensor, **options
)
MODE = Values()
MODE.__enter__()
