"""Real PTX compilers and a real container loader, and miniature libraries to try them on."""

import functools
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from support.packages import KERNEL, cuda_tool, library, torch_wheel
from support.program import ON_WINDOWS, PROGRAM, material, output_of

TOOLS = [sys.executable, "-IS", Path(__file__).with_name("driver_tools.py")]
FUSER = "%s = __ldg(&t%d.data[i]);"
GTX_680 = "GeForce GTX 680|3.0|1180|2048"


def compiler(driver):
    return material(f"lowering/{driver}/libnvidia-ptxjitcompiler.so.1")


def torchvision():
    return next(material("lowering/torchvision").glob("*.whl"))


def fake(name):
    return PROGRAM.parent / f"tests/{name}.{'dll' if ON_WINDOWS else 'so'}"


def picked_for_3_0(file):
    """What driver 418's loader takes from each container of a file: a cubin, or nothing."""
    loader = next(material("lowering/418").glob("libnvidia-fatbinaryloader*"))
    with tempfile.TemporaryDirectory() as folder:
        output_of(*TOOLS, "pick", loader, file, folder)
        return [path.read_bytes() for path in sorted(Path(folder).iterdir())]


def architectures(cubin):
    """The real one, the virtual one, and the CUDA release of the compiler."""
    assert cubin.startswith(b"\x7fELF")
    return cubin[0x30], cubin[0x32], cubin[20]


@functools.cache
def module(name="add_one", ptx=37, cubins=(37, 50), extra="", version="6.5", compressed=True):
    """A container as CUDA 10.2 would make it, whose kernel reads through the read-only cache."""
    source = KERNEL.format(name=name, shared=128, bounds="")
    source = source.replace("sm_35", f"sm_{ptx}").replace(".version 6.5", f".version {version}")
    source = source.replace("ld.global.u32 %r1, [%rd1];", f"ld.global.nc.u32 %r1, [%rd1];{extra}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.ptx").write_text(source)
        options = ["--compress-all" if compressed else "--compress=false"]
        for arch in cubins:
            output_of(cuda_tool("ptxas"), "-arch", f"sm_{arch}", "in.ptx", "-o", arch, cwd=folder)
            options.append(f"--image3=kind=elf,sm={arch},file={arch}")
        options.append(f"--image3=kind=ptx,sm={ptx},file=in.ptx")
        output_of(cuda_tool("fatbinary"), "--64", "--create=out", *options, cwd=folder)
        return Path(folder, "out").read_bytes()


def lowerable_torch(folder, *modules, version="1.10.2", extra=None, tag="py3-none-any"):
    """A wheel laid out like PyTorch's, with compute_37 PTX."""
    files = {
        "torch/lib/libtorch_cuda.so": library(*modules or (module(), module("other")), text=FUSER),
        "torch/lib/libtorch_cpu.so": library(text=FUSER),
    }
    targets = ("sm_37", "sm_50", "compute_37")
    return torch_wheel(folder, version, targets, extra=files | (extra or {}), tag=tag)


class Relay:
    """Answers the fakes that use tests/fakes/relay.hpp, with a real compiler."""

    def __init__(self, oldflame, driver):
        self.folder = oldflame.folder / "relay"
        self.folder.mkdir()
        oldflame.env["FAKE_RELAY"] = ("Z:" if ON_WINDOWS else "") + str(self.folder)
        self.library = compiler(driver)
        self.asked = []
        self.interfere = lambda ptx: None  # may return a log to answer with, "crash" or "hold"
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        while not self.stopped.wait(0.01):
            for request in list(self.folder.glob("*.ptx")):
                self.answer(request)
                request.unlink()

    def answer(self, request):
        self.asked.append(request.read_text())
        output = request.with_suffix(".out")
        log = self.interfere(self.asked[-1])
        if log == "hold":
            return
        if log:
            output.write_text(log)
        failed = log or subprocess.call([*TOOLS, "compile", self.library, request, output])
        output.rename(request.with_suffix(".log" if failed else ".cubin"))

    def close(self):
        self.stopped.set()
        self.thread.join()


def plug_in_3_0(oldflame, gpus=GTX_680, driver="470.256.02", own_compiler=None):
    """A fake driver for Wine, or one that misbehaves. Without `own_compiler` it links, through a Relay."""
    oldflame.plug_in(gpus, driver, "11040" if driver.startswith("47") else "10010")
    if ON_WINDOWS:
        cuda = oldflame.on_drive_c("windows/system32/nvcuda.dll")
    else:
        cuda = oldflame.folder / "driver/libcuda.so.1"
    shutil.copy(fake("linking_driver"), cuda)
    if own_compiler:
        shutil.copy(own_compiler, oldflame.on_drive_c("windows/system32/nvptxJitCompiler.dll"))
