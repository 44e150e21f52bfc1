"""Calls a real driver's libraries. They keep memory and can crash, so this runs as a program:

compile LIBRARY PTX OUTPUT     for sm_30; if that fails, the log is OUTPUT and the status is 1
pick LIBRARY FILE FOLDER       writes what the loader picks for a 3.0 card from each container
load LIBRARY FILE              prints the driver's status for each container, on a card
"""

import ctypes
import struct
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

CONTAINER = bytes.fromhex("50ed55ba01001000")


def compile_ptx(library, source, output):
    compiler, handle, size = ctypes.CDLL(library), c_void_p(), c_size_t()
    ptx = Path(source).read_bytes()
    assert compiler.nvPTXCompilerCreate(byref(handle), c_size_t(len(ptx)), ptx) == 0
    failed = compiler.nvPTXCompilerCompile(handle, 1, (c_char_p * 1)(b"--gpu-name=sm_30"))
    getter = "nvPTXCompilerGet" + ("ErrorLog" if failed else "CompiledProgram")
    getattr(compiler, getter + "Size")(handle, byref(size))
    result = ctypes.create_string_buffer(size.value + 1)
    getattr(compiler, getter)(handle, result)
    Path(output).write_bytes(result.raw[: size.value])
    return 1 if failed else 0


def containers_in(data):
    start = data.find(CONTAINER)
    while start >= 0:
        end = start + 16 + struct.unpack_from("<Q", data, start + 8)[0]
        yield data[start:end]
        start = data.find(CONTAINER, end)


def pick(library, file, folder):
    """By CUDA 10.1's fatBinaryCtl.h. A container with nothing for the card gives an empty file."""
    loader = ctypes.CDLL(library)
    for number, container in enumerate(containers_in(Path(file).read_bytes())):
        handle, code, kind, size = c_void_p(), c_void_p(), ctypes.c_int(), c_size_t()
        assert loader.fatBinaryCtl_CreateHandle(byref(handle)) == 0
        assert loader.fatBinaryCtl_SetTargetSM(handle, 30) == 0
        assert loader.fatBinaryCtl_SetFlags(handle, ctypes.c_longlong(1)) == 0  # 64 bits
        assert loader.fatBinaryCtl_SetBinary(handle, container) == 0
        picked = b""
        if loader.fatBinaryCtl_PickCandidate(handle) == 0:
            status = loader.fatBinaryCtl_GetCandidate(handle, byref(code), byref(kind), byref(size))
            assert status == 0
            picked = ctypes.string_at(code, size.value)
        Path(folder, f"{number:05}").write_bytes(picked)
        loader.fatBinaryCtl_Delete(handle)
    return 0


def load(library, file):
    cuda, handle = ctypes.CDLL(library), c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxCreate_v2(byref(handle), 0, 0) == 0
    containers = containers_in(Path(file).read_bytes())
    print([cuda.cuModuleLoadData(byref(handle), container) for container in containers])
    return 0


if __name__ == "__main__":
    sys.exit({"compile": compile_ptx, "pick": pick, "load": load}[sys.argv[1]](*sys.argv[2:]))
