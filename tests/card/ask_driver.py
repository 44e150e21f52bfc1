"""Asks the real driver, on a mock card, what it loads and whether memory and streams work.

It needs nothing but the driver, whose own compiler makes the cubins. The answers are printed as JSON.
"""

import ctypes as c
import json
import sys

cuda = c.CDLL("libcuda.so.1")
compiler = c.CDLL("libnvidia-ptxjitcompiler.so.1")
REAL_SM, VIRTUAL_SM = 0x30, 0x32  # two bytes of a cubin's e_flags


def call(name, *arguments):
    if status := getattr(cuda, name)(*arguments):
        sys.exit(f"{name} failed with {status}")


def made(name, *arguments, kind=c.c_void_p):
    result = kind()
    call(name, c.byref(result), *arguments)
    return result


def ptx(target):
    return f""".version 6.4
.target sm_{target}
.address_size 64
.visible .entry k(.param .u64 p) {{
  .reg .u64 a; .reg .u32 v;
  ld.param.u64 a, [p]; ld.global.u32 v, [a]; add.u32 v, v, 1; st.global.u32 [a], v; ret;
}}""".encode()


def cubin(sm, label=None):
    handle, size, text = c.c_void_p(), c.c_size_t(), ptx(sm)
    compiler.nvPTXCompilerCreate(c.byref(handle), c.c_size_t(len(text)), text)
    if compiler.nvPTXCompilerCompile(handle, 1, (c.c_char_p * 1)(b"--gpu-name=sm_%d" % sm)):
        return None  # driver 535 compiles nothing for Kepler
    compiler.nvPTXCompilerGetCompiledProgramSize(handle, c.byref(size))
    image = c.create_string_buffer(size.value)
    compiler.nvPTXCompilerGetCompiledProgram(handle, image)
    image[REAL_SM] = image[VIRTUAL_SM] = label or sm
    return image.raw


def launch_status(image):
    module = c.c_void_p()
    if status := cuda.cuModuleLoadData(c.byref(module), image):
        return status
    kernel, data = made("cuModuleGetFunction", module, b"k"), made("cuMemAlloc_v2", c.c_size_t(4))
    arguments = (c.c_void_p * 1)(c.addressof(data))
    status = cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None)
    return status or cuda.cuCtxSynchronize()


def survives_round_trip(size):
    sent, back = (bytes(range(251)) * (size // 251 + 1))[:size], c.create_string_buffer(size)
    data = made("cuMemAlloc_v2", c.c_size_t(size))
    call("cuMemcpyHtoD_v2", data, sent, c.c_size_t(size))
    call("cuMemcpyDtoH_v2", back, data, c.c_size_t(size))
    host_pointer = c.CDLL(None).mock_card_host_pointer
    host_pointer.restype = c.c_void_p
    return back.raw == sent == c.string_at(host_pointer(data), size)


def streams_keep_order():
    first, second = (made("cuStreamCreate", 1) for _ in range(2))
    sent, arrived = made("cuEventCreate", 0), made("cuEventCreate", 1)  # the second sleeps to wait
    count = c.c_size_t(4 << 20)
    pinned, back = (made("cuMemAllocHost_v2", count) for _ in range(2))
    data = made("cuMemAlloc_v2", count)
    c.memset(pinned, 9, count.value)
    call("cuMemcpyHtoDAsync_v2", data, pinned, count, first)
    call("cuEventRecord", sent, first)
    call("cuStreamWaitEvent", second, sent, 0)
    call("cuMemcpyDtoHAsync_v2", back, data, count, second)
    call("cuEventRecord", arrived, second)
    call("cuEventSynchronize", arrived)
    return c.string_at(back, count.value) == b"\x09" * count.value


call("cuInit", 0)
context = made("cuCtxCreate_v2", 0, 0)
major, minor = (made("cuDeviceGetAttribute", which, 0, kind=c.c_int).value for which in (75, 76))
answers = {
    "cc": f"{major}.{minor}",
    "cubins": {sm: launch_status(cubin(sm)) for sm in (35, 37, 50, 52, 60, 61, 70)},
    "relabelled": launch_status(cubin(37, label=35)),
    "copies": all(survives_round_trip(size) for size in (1, 1000, 1_000_001)),
    "streams": streams_keep_order(),
    "too_much": cuda.cuMemAlloc_v2(c.byref(c.c_void_p()), c.c_size_t(64 << 30)),
}
call("cuCtxDestroy_v2", context)
print(json.dumps(answers))
