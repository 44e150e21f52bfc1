"""Takes a package through small steps on the card, for Python 3.6+: try_package.py PACKAGE [DONE]...

Each step is announced on a line, since some packages end the process at an error. Then comes a line
of JSON with its traceback, if it has one, and the card's memory in use. No value is looked at.
"""

import ctypes
import faulthandler
import json
import os
import sys
import tempfile
import traceback

PATIENCE = 300  # seconds for a step


def torch_steps():
    import torch
    from torch.nn import functional

    def ones(*shape, dtype=torch.float32):
        return torch.ones(*shape, dtype=dtype).cuda()

    def convolution(dtype):
        weight = ones(8, 3, 3, 3, dtype=dtype).requires_grad_()
        functional.conv2d(ones(2, 3, 32, 32, dtype=dtype).requires_grad_(), weight).sum().backward()

    yield "kernels", lambda: ones(4) + 1
    for name in ("float32", "float16", "bfloat16"):
        dtype = getattr(torch, name)
        square, batch = (ones(*shape, dtype=dtype) for shape in ((64, 64), (4, 64, 64)))
        yield name + "-product", lambda x=square: functional.linear(x, x, x[0]).mm(x)
        yield name + "-batched-product", lambda x=batch: x.bmm(x)
        yield name + "-convolution", lambda dtype=dtype: convolution(dtype)


def small_whisper(folder):
    """A model of CTranslate2's own format, in which every weight is 1."""
    import numpy
    from ctranslate2.specs import WhisperSpec, model_spec

    width, words = 64, ["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>", "a"]
    shapes = {
        "conv1/weight": (width, 80, 3),
        "conv2/weight": (width, width, 3),
        "self_attention/linear_0/weight": (3 * width, width),
        "attention/linear_1/weight": (2 * width, width),
        "self_attention/linear_1/weight": (width, width),
        "embeddings/weight": (len(words), width),
        "projection/weight": (len(words), width),
        "encodings": (1500, width),
        "weight": (width, width),
        "gamma": (width,),
        "beta": (width,),
        "conv1/bias": (width,),
        "conv2/bias": (width,),
    }

    def fill(layer, path, value):
        if value is None or path.endswith(("conv1/bias", "conv2/bias", "encodings")):
            ending = max(filter(path.endswith, shapes), key=len)
            setattr(layer, path.split("/")[-1], numpy.ones(shapes[ending], numpy.float32))

    spec = WhisperSpec(1, 2, 1, 2)
    model_spec.visit_spec(spec, fill)
    spec.register_vocabulary(words)
    spec.validate()
    spec.optimize()
    spec.save(folder)


def ctranslate2_steps():
    import ctranslate2
    import numpy

    sound = numpy.ones((1, 80, 3000), numpy.float32)
    features = ctranslate2.StorageView.from_array(sound)
    models = []

    def encode(compute_type):
        models.append(ctranslate2.models.Whisper(folder, "cuda", compute_type=compute_type))
        models[-1].encode(features, to_cpu=True)

    with tempfile.TemporaryDirectory() as folder:
        small_whisper(folder)
        yield "kernels", lambda: encode("float32")
        yield "float16-model", lambda: encode("float16")
        yield "int8-model", lambda: encode("int8")


def onnxruntime_steps():
    import numpy
    import onnxruntime
    from onnx import TensorProto, helper

    def run(operator, *shapes):
        inputs = {"x" + str(n): numpy.ones(shape, numpy.float32) for n, shape in enumerate(shapes)}
        x, y = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
            for names in (inputs, "y")
        )
        graph = helper.make_graph([helper.make_node(operator, list(inputs), ["y"])], "g", x, y)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        provider = "CUDAExecutionProvider"
        session = onnxruntime.InferenceSession(model.SerializeToString(), providers=[provider])
        assert provider in session.get_providers(), "it fell back to the CPU"
        session.disable_fallback()
        session.run(None, inputs)

    yield "kernels", lambda: run("Relu", (64,))
    yield "float32-product", lambda: run("MatMul", (64, 64), (64, 64))
    yield "float32-convolution", lambda: run("Conv", (2, 3, 32, 32), (8, 3, 3, 3))


def bitsandbytes_steps():
    import torch

    x = torch.ones(64, 64, dtype=torch.half)

    def layer(kind, **options):
        return getattr(__import__("bitsandbytes").nn, kind)(64, 64, **options).cuda()(x.cuda())

    yield "kernels", lambda: __import__("bitsandbytes").functional.quantize_blockwise(x.cuda())
    yield "4-bit-layer", lambda: layer("Linear4bit", quant_type="nf4")
    yield "8-bit-layer", lambda: layer("Linear8bitLt", has_fp16_weights=False)


def xformers_steps():
    import torch
    from xformers.ops import memory_efficient_attention

    def attention(dtype):
        x = torch.ones(1, 128, 4, 32, dtype=dtype).cuda()
        memory_efficient_attention(x, x, x)

    yield "kernels", lambda: attention(torch.float32)
    yield "float16-attention", lambda: attention(torch.float16)
    yield "bfloat16-attention", lambda: attention(torch.bfloat16)


def cupy_steps():
    import cupy
    import numpy

    x = numpy.ones((64, 64), numpy.float32)
    yield "kernels", lambda: cupy.asarray(x) + 1  # which NVRTC compiles
    yield "float32-product", lambda: cupy.asarray(x) @ cupy.asarray(x)
    yield "shipped-kernels", lambda: cupy.asarray(x).ravel().sort()


def mib_in_use():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return (total.value - free.value) >> 20


def main(package, *done):
    for name, step in globals()[package.split("-")[0] + "_steps"]():
        if name in done:
            continue
        print("\n@step " + name, flush=True)
        error = ""
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        try:
            step()
        except Exception:
            error = traceback.format_exc()
        print("\n@outcome " + json.dumps({"error": error, "mib": mib_in_use()}), flush=True)
        if error and name == "kernels":
            break
    print("\n@end", flush=True)
    os._exit(0)  # some packages wait for their kernels as they close


main(*sys.argv[1:])
