"""The files of a release, used outside the checkout."""

import hashlib
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.packages import check_record, torch_wheel
from support.program import GTX_780, ROOT, Program, output_of

DIST = ROOT / "dist"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    yield folder
    shutil.rmtree(folder)


def test_sums_cover_every_file():
    sums = dict(reversed(line.split()) for line in (DIST / "SHA256SUMS").read_text().splitlines())
    assert sums == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in DIST.iterdir()
        if path.name != "SHA256SUMS"
    }


@pytest.mark.parametrize(
    ("platform", "name", "runtime"),
    [("manylinux*", "oldflame", "openssl"), ("win_amd64", "oldflame.exe", "mingw-w64-common")],
)
def test_wheel_holds_the_executable_and_the_licences(platform, name, runtime):
    (wheel,) = DIST.glob(f"oldflame-*-py3-none-{platform}.whl")
    check_record(wheel)
    archive = zipfile.ZipFile(wheel)
    (script,) = [
        member for member in archive.namelist() if member.endswith(f".data/scripts/{name}")
    ]
    assert archive.read(script) == (DIST / name).read_bytes()
    licences = {Path(member).stem for member in archive.namelist() if "/licenses/" in member}
    assert licences >= {
        "LICENSE",
        "cli11",
        "expected",
        "fmt",
        "isa-l",
        "libarchive",
        "lz4",
        "re2",
        "nlohmann-json3",
        "tomlplusplus",
        "uriparser",
        "utfcpp",
        "zstd",
        runtime,
    }


def test_linux_executable_needs_only_glibc_2_17():
    dynamic = output_of("readelf", "--dynamic", "--version-info", DIST / "oldflame")
    glibc = {
        "libc.so.6",
        "libm.so.6",
        "libdl.so.2",
        "libpthread.so.0",
        "librt.so.1",
        "ld-linux-x86-64.so.2",
    }
    assert set(re.findall(r"Shared library: \[(.*)\]", dynamic)) <= glibc
    assert "PATH)" not in dynamic
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic)) <= 17


def test_runs_on_the_real_glibc_2_17_and_a_processor_without_avx(oldflame, tmp_path):
    sysroot = Path(
        os.environ["OLDFLAME_DEV_CACHE"], "glibc-2.17-compiler/x86_64-conda-linux-gnu/sysroot/lib64"
    )
    program = shutil.copy(DIST / "oldflame", tmp_path)
    output_of("patchelf", "--set-interpreter", sysroot / "ld-2.17.so", program)
    oldflame.command = [
        "qemu-x86_64",
        "-cpu",
        "core2duo",
        "-E",
        f"LD_LIBRARY_PATH={sysroot}",
        program,
    ]
    output = oldflame.json("retarget", torch_wheel(tmp_path))["output"]
    check_record(output)
    assert oldflame.json("inspect", output, *GTX_780)["verdict"] == "runs"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_gives_an_oldflame_that_does_the_main_job(scratch, source):
    tool = scratch / source
    output_of(sys.executable, "-m", "venv", tool)
    requirement = next(DIST.glob("*manylinux*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    unoptimised = os.environ | {"CMAKE_BUILD_TYPE": "None"}  # it compiles in half the time
    output_of(tool / "bin/pip", "install", requirement, cwd=scratch, env=unoptimised)
    oldflame = Program(scratch)  # one cache for both
    oldflame.command = [tool / "bin/oldflame"]
    # That for CUDA 11.7 is in pip's usual index, so PyTorch's own is not needed.
    request = [
        *GTX_780,
        "--torch",
        "2.0.1",
        "--cuda",
        "11.7",
        "--torch-index",
        "http://127.0.0.1:9",
    ]
    answer = oldflame.json("install", *request, "--venv", "kepler", "--yes")
    assert answer["route"]["kind"] == "retarget"
    assert oldflame.json("inspect", "kepler", *GTX_780)["verdict"] == "runs"
    shutil.rmtree(scratch / "kepler")
