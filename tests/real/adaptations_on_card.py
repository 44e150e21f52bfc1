"""Ordinary things that programs do, on a mock card. Run by test_adaptations.py as: HOOK_FOLDER

Prints a JSON object with the MiB that each took beyond its operands, or its error.
"""

import json
import os
import site
import sys
import warnings

site.addsitedir(sys.argv[1])
os.environ["PYTORCH_CUDA_ALLOC_CONF"] = os.environ.get("ALLOCATOR", "backend:native")
warnings.simplefilter("ignore")

import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402

BF16, F16, F32 = torch.bfloat16, torch.float16, torch.float32
attend = F.scaled_dot_product_attention


def made(*shape, kind=BF16, learns=False):
    return torch.empty(shape, dtype=kind, device="cuda", requires_grad=learns)


def under(context, work):
    def inside(*operands):
        with context():
            return work(*operands)

    return inside


def only_flash():
    return torch.backends.cuda.sdp_kernel(True, False, False)


def itself(q, **options):
    return attend(q, q, q, **options)


def learning(work):
    return lambda *operands: work(*operands).sum().backward()


def layer(kind):
    module = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    return module.to(kind).cuda().eval()


def things():
    long, batch = (1, 4, 8192, 64), (4, 64, 64)
    yield "attention", itself, made(*long)
    yield "attention in float16", itself, made(*long, kind=F16)
    yield "attention in float32", itself, made(*long, kind=F32)
    yield "short attention", itself, made(1, 4, 64, 64)
    yield "attention, 3 axes", itself, made(*long[1:], kind=F32)
    yield "attention, backwards", learning(itself), made(*long, learns=True)
    yield (
        "attention, dropout",
        learning(lambda q: itself(q, dropout_p=0.1)),
        made(*long, learns=True),
    )
    yield "attention, inference_mode", under(torch.inference_mode, itself), made(*long)
    padding = made(8192, kind=torch.bool).expand(1, 4, 8192, 8192)
    yield "attention, expanded mask", lambda q: itself(q, attn_mask=padding), made(*long)
    yield (
        "attention, whole mask",
        lambda q, mask: itself(q, attn_mask=mask),
        made(*long),
        made(8192, 8192),
    )
    rows = made(8192, 1, kind=torch.bool)
    yield "attention, mask of rows", lambda q: itself(q, attn_mask=rows), made(*long)
    yield "only flash", under(only_flash, itself), made(*long, kind=F16)
    yield "only flash, short", under(only_flash, itself), made(1, 4, 64, 64)
    if torch.__version__ >= "2.5":
        grouped = made(*long, kind=F16), made(1, 2, 8192, 64, kind=F16)
        yield (
            "grouped heads",
            lambda q, k: attend(q, k, k, is_causal=True, enable_gqa=True),
            *grouped,
        )
    yield "encoder layer", under(torch.no_grad, layer(BF16)), made(1, 8192, 128)
    yield "short encoder layer", under(torch.no_grad, layer(BF16)), made(2, 50, 128)
    yield "linear", learning(F.linear), made(8, 4096, learns=True), made(16384, 4096), made(16384)
    yield "bmm", learning(torch.bmm), made(*batch, learns=True), made(*batch)
    yield (
        "bmm, out=",
        under(torch.inference_mode, lambda a, out: torch.bmm(a, a, out=out)),
        made(*batch),
        made(0),
    )
    yield "addbmm", torch.addbmm, made(64, 64), made(*batch), made(*batch)
    yield "mv", torch.mv, made(64, 64), made(64)
    yield "dot", torch.dot, made(64), made(64)
    yield "triu", torch.triu, made(64, 64)
    yield (
        "upsampling",
        learning(lambda x: F.interpolate(x, scale_factor=2)),
        made(1, *batch, learns=True),
    )
    yield (
        "autocast",
        under(lambda: torch.autocast("cuda", BF16), lambda a: a @ a),
        made(*batch, kind=F32),
    )
    if torch.__version__ >= "2.1":
        yield "_int_mm", lambda a: torch._int_mm(a, a.T), made(64, 64, kind=torch.int8)
    image, filters = (1, 64, 512, 512), (64, 64, 3, 3)
    yield "convolution", F.conv2d, made(*image), made(*filters)
    yield (
        "small convolution",
        learning(F.conv2d),
        made(2, 64, 9, 9, learns=True),
        made(*filters, learns=True),
    )
    yield (
        "depthwise",
        lambda x, w: F.conv2d(x, w, groups=64),
        made(2, 64, 32, 32),
        made(64, 1, 3, 3),
    )
    yield "convolution, backwards", learning(F.conv2d), made(*image), made(*filters, learns=True)
    yield "transposed convolution", F.conv_transpose2d, made(*image), made(*filters)
    yield "video convolution", F.conv3d, made(1, 32, 3, 384, 384), made(32, 32, 3, 3, 3)
    without_cudnn = under(lambda: torch.backends.cudnn.flags(enabled=False), F.conv2d)
    yield (
        "convolution without cuDNN",
        without_cudnn,
        made(*image, kind=F32),
        made(*filters, kind=F32),
    )


taken = {}
for name, work, *operands in things():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    try:
        work(*operands)
        torch.cuda.synchronize()
        taken[name] = (torch.cuda.max_memory_allocated() - before) >> 20
    except RuntimeError as error:
        taken[name] = str(error)[:100]
print(json.dumps(taken))
