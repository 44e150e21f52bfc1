"""The adaptations' values, in a real PyTorch. Run by test_adaptations.py as: FAMILY [TRIAL]...

The CPU stands in for the card: its kernels refuse what those of that family refuse, and pieces are
made tiny, so that small operands are cut. The mock card cannot show this, as it computes nothing.
"""

import collections
import functools
import itertools
import math
import sys
import threading
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
import torch.utils.checkpoint

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "src/hook"))
import _oldflame_attention as attention
import _oldflame_bfloat16 as bfloat16
import _oldflame_convolution as convolution
import _oldflame_flash as flash
import _oldflame_flash_functions as flash_attn
import _oldflame_hook as hook
import _oldflame_int8 as int8
import _oldflame_kernels as kernels
import _oldflame_tiles as tiles

BF16, F16, F32, F64 = torch.bfloat16, torch.float16, torch.float32, torch.float64
IS_KEPLER = sys.argv[1] == "kepler"
attend = F.scaled_dot_product_attention
served = collections.Counter()
OPERATORS = """
    mm addmm bmm baddbmm mv addmv dot addbmm matmul einsum tensordot nn.functional.linear
    nn.functional.conv1d nn.functional.conv2d nn.functional.conv3d nn.functional.conv_transpose1d
    nn.functional.conv_transpose2d nn.functional.conv_transpose3d
    nn.functional.scaled_dot_product_attention
"""


def count(module, name):
    plain = getattr(module, name)

    def counted(*arguments, **options):
        result = plain(*arguments, **options)
        served[name] += result is not None or name == "multiply"
        return result

    setattr(module, name, counted)


def adapt():
    own_kernel, is_fused = kernels.own_kernel, attention.is_fused

    def refusing(name, key):
        native = own_kernel(name, key)
        is_refused = key == "CPU" and "head" not in name
        is_refused |= IS_KEPLER and "convolution" in name

        def kernel(*operands, **options):
            is_empty = not all(t.numel() for t in operands if torch.is_tensor(t))
            if is_empty or operands[0].dtype not in (BF16, torch.int8):
                return native(*operands, **options)
            # PyTorch checks the operands and sizes the result before cuBLAS is asked.
            result = native(*operands, **{key: copied(value) for key, value in options.items()})
            if "out" in options:
                options["out"].resize_(result.shape)
            raise RuntimeError("CUDA error: CUBLAS_STATUS_NOT_SUPPORTED")

        return kernel if is_refused else native

    def declining(q, k, *more, **named):
        is_plain = q.dtype is not BF16 and q.shape[:-2] == k.shape[:-2]
        return not IS_KEPLER and is_plain and is_fused(q, k, *more, **named)

    kernels.DEVICE, kernels.own_kernel, attention.is_fused = "CPU", refusing, declining
    kernels.capability = lambda _: (3, 5) if IS_KEPLER else (5, 2)
    kernels.free_bytes = lambda _: 0
    hook.settings["cards"] = ["3.5" if IS_KEPLER else "5.2"]
    torch._C._set_cudnn_enabled(False)
    for module, name in [
        (bfloat16, "multiply"),
        (convolution, "forward"),
        (convolution, "backward"),
    ]:
        count(module, name)
    count(attention, "fused"), count(tiles, "attend"), count(int8, "product")
    for module in (attention, bfloat16, convolution) + ((int8,) * (kernels.RELEASE >= (2, 1))):
        module.after_torch(torch)


def copied(value):
    return value.clone() if torch.is_tensor(value) else value


def room(size):
    kernels.LEAST_ROOM = kernels.MOST_ROOM = size


def error_of(got, exact):
    assert got.shape == exact.shape
    return float(
        (got.detach().double() - exact.detach()).norm() / exact.detach().norm().clamp(min=1e-30)
    )


def with_gradients(function, operands, kind):
    def as_leaf(value):
        if isinstance(value, (list, tuple)):
            return type(value)(map(as_leaf, value))
        if not (torch.is_tensor(value) and value.is_floating_point()):
            return value
        leaves.append(value.detach().to(kind, copy=True).requires_grad_())
        return leaves[-1]

    leaves = []
    out = function(*as_leaf(list(operands)))
    slope = torch.linspace(1, 999, out.numel()).sin().to(BF16).to(kind).view(out.shape)
    found = torch.autograd.grad(out, leaves, slope, allow_unused=True)
    return [out] + [
        torch.zeros_like(leaf) if part is None else part
        for leaf, part in zip(leaves, found, strict=True)
    ]


def plain_attention(q, k, v, mask=None, is_causal=False, scale=None):
    if q.dim() > 2 and k.dim() > 2 and 1 < k.shape[-3] < q.shape[-3]:
        k, v = (t.repeat_interleave(q.shape[-3] // t.shape[-3], -3) for t in (k, v))
    scores = q @ k.mT * (scale or q.shape[-1] ** -0.5)
    if is_causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if mask is not None:
        scores = scores.masked_fill(~mask, -math.inf) if mask.dtype is torch.bool else scores + mask
    blind = (scores == -math.inf).all(-1, keepdim=True)
    return scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0) @ v


def assert_rounds_once(name, function, shapes, twin=None, kinds=(BF16, F32)):
    operands = [torch.randn(shape).to(BF16) for shape in shapes]
    exact = with_gradients(twin or function, operands, F64)
    for kind in kinds:
        got = with_gradients(function, operands, kind)
        assert got[0].dtype is kind and (kind is not BF16 or got[0].is_contiguous()), name
        with torch.inference_mode():
            got.append(function(*(t.to(kind) for t in operands)))
        errors = [error_of(*pair) for pair in zip(got, [*exact, exact[0]], strict=True)]
        assert max(errors) < {BF16: 0.004, F16: 0.0005, F32: 3e-6, F64: 1e-12}[kind], (
            name,
            kind,
            errors,
        )


def samples_before():
    """Each sample of PyTorch's own, with its float64 results and the errors of its native ones."""
    from torch.testing._internal.common_methods_invocations import op_db

    rows = []
    for info in op_db:
        for sample in info.sample_inputs("cpu", BF16) if info.name in OPERATORS.split() else []:
            options = dict(sample.kwargs)
            tensors = [key for key in options if torch.is_tensor(options[key])]
            operands = [sample.input, *sample.args, *map(options.pop, tensors)]
            if options.get("dropout_p"):
                options["dropout_p"] = 0.0

            def function(*given, info=info, options=options, tensors=tensors):
                first = len(given) - len(tensors)
                return info.op(
                    *given[:first], **options, **dict(zip(tensors, given[first:], strict=True))
                )

            exact = with_gradients(function, operands, F64)
            if all(part.isfinite().all() for part in exact):
                native = {}
                for kind in (BF16, F32):
                    try:
                        got = with_gradients(function, operands, kind)
                    except RuntimeError:  # the CPU has no such kernel; none could beat rounding
                        got = [part.to(kind) for part in exact]
                    native[kind] = list(map(error_of, got, exact))
                rows.append((info.name, function, operands, exact, native))
    return rows


def samples(rows):
    ours, theirs = collections.defaultdict(list), collections.defaultdict(list)
    for name, function, operands, exact, native in rows:
        room(16 if "attention" in name else max(256, exact[0].numel() * 4))
        for kind in (BF16, F32):
            ours[name, kind] += map(error_of, with_gradients(function, operands, kind), exact)
            theirs[name, kind] += native[kind]
    for key, errors in ours.items():
        # The order of a sum decides the last bit.
        slack = 1e-7 * len(errors) + 0.02 * sum(theirs[key])
        assert sum(errors) <= sum(theirs[key]) + slack, (key, sum(errors), sum(theirs[key]))
        assert max(errors) <= 1.5 * max(theirs[key]) + 1e-6, (key, max(errors), max(theirs[key]))
    assert all(served[name] for name in ("multiply", "forward", "backward", "attend")), served
    print(len(rows), "samples", file=sys.stderr)


def products():
    room(64 << 10)
    assert_rounds_once("bmm", torch.bmm, [(9, 40, 640), (9, 640, 50)])
    scaled = functools.partial(torch.baddbmm, beta=0.5, alpha=2)
    assert_rounds_once("baddbmm", scaled, [(50,), (4, 9, 700), (4, 700, 50)])
    assert_rounds_once("linear", F.linear, [(3, 50, 300), (200, 300), (200,)])
    x = torch.randn(2, 8, 8).to(BF16)
    right = (x.double() @ x.double()).to(BF16)
    script = torch.jit.CompilationUnit("def f(x):\n    return x @ x\n")
    results, before = [], served["multiply"]
    thread = threading.Thread(target=lambda: results.append(x @ x))
    thread.start(), thread.join()
    results += [script.f(x), torch.bmm(x, x, out=x.new_empty(0))]
    results.append(torch.full_like(x, math.nan).baddbmm_(x, x, beta=0))
    with torch.autocast("cpu", BF16):
        results.append(x.float() @ x.float())
    with torch.inference_mode():
        results.append(torch.bmm(x, x, out=torch.empty_like(x).mT))
    assert served["multiply"] == before + len(results)
    assert all(torch.equal(result, right) for result in results)
    assert torch.equal(x.clone().baddbmm_(x, x), (x.double() + x.double() @ x.double()).to(BF16))
    assert torch.bmm(x[:0], x[:0]).shape == (0, 8, 8)
    assert torch.bmm(x.to("meta"), x.to("meta"), out=x.to("meta")).is_meta
    sparse = torch.eye(8).to_sparse()
    assert torch.equal(torch.mm(sparse, x[0].float(), out=torch.empty(8, 8)), x[0].float())
    for wrong in (x[:, :7], x[:1], x.float(), x[0]):
        try:
            torch.bmm(x, wrong, out=torch.empty_like(x))
            raise AssertionError(wrong.shape)
        except (RuntimeError, IndexError) as error:
            assert "CUBLAS" not in str(error)


def integers():
    room(64 << 10)
    a = torch.randint(-128, 128, (32, 5000), dtype=torch.int8)
    a[0] = -128
    assert torch.equal(int8.product(a, a.T).long(), a.long() @ a.long().T)
    if kernels.RELEASE >= (2, 4):  # which has it for the CPU
        assert torch.equal(torch._int_mm(a, a.T).long(), a.long() @ a.long().T)
        assert served["product"] == 2


def convolutions():
    """Every mixture of the options, so that windows meet the padding in every way."""
    torch._C._set_mkldnn_enabled(False)
    room(3000)
    for stride, padding, dilation, size in itertools.product((1, 3), (0, 1, 5), (1, 2), (1, 4)):
        options = {
            "stride": (stride, 2),
            "padding": (padding, 1),
            "dilation": dilation,
            "groups": 2,
        }
        for function, shapes in [
            (functools.partial(F.conv2d, **options), [(2, 4, 25, 18), (6, 2, size, 3), (6,)]),
            (functools.partial(F.conv_transpose2d, output_padding=(stride - 1, 1), **options), [(2, 4, 15, 7), (4, 3, size, 3), (6,)]),
        ]:  # fmt: skip
            room(1 << 30)
            operands = [torch.randn(shape).to(BF16) for shape in shapes]
            exact = with_gradients(function, operands, F64)
            for kind, size_of_room in ((BF16, 300), (F32, 600)):
                kernels.LEAST_ROOM, kernels.MOST_ROOM = size_of_room, 4000
                kernels.free_bytes = lambda _: 1 << 30
                before = served["forward"], served["backward"]
                errors = list(map(error_of, with_gradients(function, operands, kind), exact))
                assert max(errors) < (0.004 if kind is BF16 else 3e-6), (options, size, errors)
                assert served["forward"] > before[0] and served["backward"] > before[1]
    room(20000)
    assert_rounds_once(
        "conv3d", functools.partial(F.conv3d, padding=1), [(1, 4, 3, 20, 20), (4, 4, 3, 3, 3)]
    )
    x, layer = torch.randn(1, 8, 40, 40), torch.nn.Conv2d(8, 8, 3)
    traced, before = torch.jit.trace(layer, x), served["forward"]
    assert torch.allclose(traced(x.to(memory_format=torch.channels_last)), layer(x), atol=1e-5)
    assert served["forward"] == before + 2


def attend_to_itself(q):
    return F.scaled_dot_product_attention(q, q, q)


def attentions():
    room(64 << 10)
    part, has_scale = functools.partial, kernels.RELEASE >= (2, 1)
    seen = torch.rand(2, 1, 90, 130) > 0.3
    seen[0, 0, 3] = False
    padded = (torch.arange(130) < 100).expand(2, 4, 90, 130)
    qkv = [(2, 4, 90, 16), (2, 4, 130, 16), (2, 4, 130, 16)]
    for name, options, shapes in [
        ("plain", {}, qkv),
        ("causal", {"is_causal": True}, qkv),
        ("causal, more rows", {"is_causal": True}, [(2, 4, 150, 16), *qkv[1:]]),
        ("scaled", {"scale": -0.1} if has_scale else {}, qkv),
        ("learnt bias", {}, [*qkv, (4, 90, 130)]),
        ("one key", {}, [qkv[0], (2, 1, 130, 16), (2, 1, 130, 24)]),
        ("2 axes", {}, [(300, 16), (130, 16), (130, 16)]),
        ("3 axes", {}, [shape[1:] for shape in qkv]),
        ("5 axes", {}, [(2, *shape) for shape in qkv]),
        ("broadcast", {}, [qkv[0], (130, 16), (4, 130, 16)]),
    ]:
        before = served["attend"] + served["fused"]
        assert_rounds_once(name, part(attend, **options), shapes, part(plain_attention, **options))
        assert served["attend"] + served["fused"] >= before + 2, name
    for mask in (seen, padded):
        kinds = (BF16, F16, F32, F64) if IS_KEPLER else (BF16,)
        assert_rounds_once(
            "mask", part(attend, attn_mask=mask), qkv, part(plain_attention, mask=mask), kinds
        )
    if kernels.RELEASE >= (2, 5):
        grouped = [(2, 6, 130, 16), (2, 2, 130, 16), (2, 2, 130, 16)]
        function = part(attend, is_causal=True, enable_gqa=True)
        assert_rounds_once(
            "grouped", function, grouped, part(plain_attention, is_causal=True), (BF16, F16, F32)
        )
    assert IS_KEPLER or not has_scale or served["fused"], served

    q = torch.randn(1, 2, 150, 16)
    right = plain_attention(*[q.to(BF16).double()] * 3)
    script = torch.jit.script(attend_to_itself)
    with torch.autocast("cpu", BF16):
        assert error_of(attend(*[q.to(BF16)] * 3), right) < 0.002
    assert error_of(script(q.to(BF16)), right) < 0.002
    assert error_of(torch.jit.trace(attend_to_itself, q * 2)(q.to(BF16)), right) < 0.002
    assert error_of(torch.vmap(attend)(*[q.to(BF16)[None]] * 3)[0], right) < 0.02

    def penalty(function, x):
        (slope,) = torch.autograd.grad(function(x, x, x).square().sum(), x, create_graph=True)
        return slope.square().sum()

    if IS_KEPLER:  # PyTorch's fused kernels have no second derivative
        assert_rounds_once("twice", lambda x: with_grad(penalty, attend, x), [q.shape], lambda x: with_grad(penalty, plain_attention, x), (F64,))  # fmt: skip


def with_grad(work, function, x):
    with torch.inference_mode(False), torch.enable_grad():
        return work(function, x if x.requires_grad else x.clone().requires_grad_())


def dropout():
    """With the identity as v, the result is the weights."""
    room(32 << 10)
    q, v = torch.randn(1, 2, 96, 96), torch.eye(96).repeat(1, 2, 1, 1).requires_grad_()
    rooms = itertools.cycle([0, 1 << 30, 1 << 30])
    kernels.LEAST_ROOM, kernels.free_bytes = 4 << 10, lambda _: next(rooms)

    def dropping(values):
        return attend(q / 10, q, values, dropout_p=0.3)

    torch.manual_seed(1)
    first = dropping(v)
    assert not torch.equal(first, dropping(v))
    assert abs((first == 0).float().mean() - 0.3) < 0.02
    assert abs(first.sum(-1).mean() - 1) < 0.03
    for is_reentrant in (True, False):
        torch.manual_seed(1)
        v.grad = None
        weights = torch.utils.checkpoint.checkpoint(dropping, v, use_reentrant=is_reentrant)
        weights.backward(q)
        assert torch.equal(weights, first)
        assert torch.allclose(v.grad, weights.mT @ q, atol=1e-5)


def layers():
    """torch.nn's short cut for inference, against its long way."""
    room(64 << 10)
    layer = torch.nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)
    x, hidden = (
        torch.randn(2, 100, 32),
        torch.arange(100).expand(2, 100) > torch.tensor([[70], [99]]),
    )
    later = torch.ones(100, 100, dtype=torch.bool).triu(1)
    for masks in [(), (None, hidden), (later,), (later, hidden)]:
        right = layer.train().double()(x.double(), *masks)
        before = served["attend"] + served["fused"]
        with torch.no_grad():
            assert error_of(layer.eval().to(BF16)(x.to(BF16), *masks), right) < 0.01
        assert served["attend"] + served["fused"] > before


def only_flash():
    flash.after_torch(torch)
    q, settings = torch.randn(5, 8), torch.backends.cuda  # no flash kernel takes two axes
    with settings.sdp_kernel(enable_flash=True, enable_math=False, enable_mem_efficient=False):
        assert not settings.math_sdp_enabled()
        assert torch.allclose(attend(q, q, q), plain_attention(q, q, q), atol=1e-5)
    assert settings.math_sdp_enabled() and settings.mem_efficient_sdp_enabled()


def stand_in():
    room(16 << 10)
    for (rows, keys), is_causal, window in itertools.product(
        [(40, 40), (1, 40), (25, 40), (40, 25)], (False, True), [(-1, -1), (7, 3), (-1, 2), (5, -1)]
    ):
        distance = torch.arange(keys) - torch.arange(rows)[:, None] - (keys - rows)
        seen = (distance >= -window[0]) | (window[0] < 0)
        seen &= distance <= 0 if is_causal else (distance <= window[1]) | (window[1] < 0)

        def twin(*qkv, seen=seen):
            return plain_attention(*(t.transpose(1, 2) for t in qkv), seen, scale=0.2).transpose(
                1, 2
            )

        function = functools.partial(flash_attn.flash_attn_func, softmax_scale=0.2, causal=is_causal, window_size=window)  # fmt: skip
        assert_rounds_once(
            window, function, [(2, rows, 4, 8), *[(2, keys, 2, 8)] * 2], twin, (BF16,)
        )
    x, used = torch.randn(2, 9, 3, 2, 8), torch.arange(9) < torch.tensor([[5], [9]])
    packed, places, starts, longest = flash_attn.unpad_input(x, used)
    out = flash_attn.pad_input(
        flash_attn.flash_attn_varlen_qkvpacked_func(packed, starts, longest), places, 2, 9
    )
    right = plain_attention(*x.permute(2, 0, 3, 1, 4), used[:, None, None]).transpose(1, 2)
    assert torch.allclose(out[used], right[used], atol=1e-5) and not out[~used].any()


TRIALS = (products, integers, convolutions, attentions, dropout, layers, only_flash, stand_in)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    names = sys.argv[2:] or ["samples", *(trial.__name__ for trial in TRIALS)]
    rows = samples_before() if "samples" in names else []
    adapt()
    for name in names:
        samples(rows) if name == "samples" else globals()[name]()
    print("sound")
