import json
import shutil
import sys
import zipfile

import pytest
from support.linking import compile_library
from support.packages import check_record, container, wheel
from support.program import GTX_780, output_of

LINUX = "cp311-cp311-linux_x86_64"
WINDOWS = "cp38-cp38-win_amd64"
CUDNN_PARTS = [f"{kind}_{use}" for kind in ("ops", "cnn", "adv") for use in ("infer", "train")]


def pytorch_wheel(folder, library, tag, extra=()):
    files = {"torch/__init__.py": b"", f"torch/lib/{library.name}": library.read_bytes()}
    return wheel(folder, "torch", "1.13.1+cu118", files | dict(extra), tag=tag)


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("oldflame.json")]
        return json.loads(archive.read(name))


@pytest.fixture
def for_linux(tmp_path):
    """A wheel that needs a toolkit's cuBLAS, which needs another library and the driver's."""
    lib = tmp_path / "kit/lib64"
    driver = compile_library(lib / "stubs/libcuda.so.1", "driver")
    inner = compile_library(lib / "libinner.so.1", "inner")
    blas = compile_library(
        lib / "libcublas.so.77", "blas", {"inner": inner}, container("sm_35"), [f"-Wl,-rpath,{lib}"]
    )
    (tmp_path / "kit/EULA.txt").write_text("the terms")
    own = compile_library(
        tmp_path / "libtorch_cuda.so",
        "own",
        {"blas": blas},
        container("sm_35"),
        [f"-Wl,-rpath,{lib}"],
    )
    lazy = compile_library(tmp_path / "_lazy.so", "lazy", {"driver": driver, "own": own})
    (tmp_path / "main.c").write_text(
        "int own(void); int big[99999]; int main(void) { return own() + big[7] - 3; }"
    )
    output_of("gcc", "-no-pie", "main.c", own, "-o", "tool", cwd=tmp_path)
    extra = {
        "torch/_lazy.so": lazy.read_bytes(),
        "torch/bin/tool": (tmp_path / "tool").read_bytes(),
    }
    return pytorch_wheel(tmp_path, own, LINUX, extra)


@pytest.fixture
def for_windows(tmp_path):
    bin = tmp_path / "kit/bin"
    cudnn = compile_library(bin / "cudnn64_8.dll", "cudnn")
    nvrtc = compile_library(bin / "nvrtc64_112_0.dll", "nvrtc")
    driver = compile_library(bin / "nvcuda.dll", "driver")
    for name in [
        *(f"cudnn_{part}64_8.dll" for part in CUDNN_PARTS),
        "nvrtc-builtins64_118.dll",
        "zlibwapi.dll",
    ]:
        shutil.copy(nvrtc, bin / name)
    with (bin / "cudnn_cnn_infer64_8.dll").open("ab") as library:
        library.write(b"zlibwapi.dll\0")
    calls = {"cudnn": cudnn, "nvrtc": nvrtc, "driver": driver}
    return pytorch_wheel(
        tmp_path,
        compile_library(tmp_path / "torch_cuda.dll", "own", calls, container("sm_35")),
        WINDOWS,
    )


def test_linux_wheel_loads_with_the_toolkit_gone(oldflame, for_linux, tmp_path):
    answer = oldflame.json("bundle", for_linux.name, "--search", "kit")
    assert [library["path"] for library in answer["libraries"]] == [
        "torch/lib/libcublas.so.77",
        "torch/lib/libinner.so.1",
    ]
    shutil.rmtree(tmp_path / "kit")
    bundled = tmp_path / "bundled" / for_linux.name
    check_record(bundled)
    zipfile.ZipFile(bundled).extractall(tmp_path / "site")
    library = tmp_path / "site/torch/lib/libtorch_cuda.so"
    assert (
        output_of(sys.executable, "-c", f"import ctypes; print(ctypes.CDLL('{library}').own())")
        == "3\n"
    )
    (tmp_path / "site/torch/bin/tool").chmod(0o755)
    output_of(tmp_path / "site/torch/bin/tool")
    assert "rpath: [$ORIGIN/lib]" in output_of("readelf", "-d", tmp_path / "site/torch/_lazy.so")
    (licence,) = {entry["licence"] for entry in manifest_of(bundled)["bundled"]}
    assert (tmp_path / "site" / licence).read_text() == "the terms"
    assert oldflame.json("bundle", f"bundled/{for_linux.name}", "--check")["libraries"] == []


def test_windows_wheel_gets_what_is_opened_at_run_time(oldflame, for_windows, tmp_path):
    assert (
        oldflame.json("bundle", for_windows.name, "--search", "kit", "--check", status=1)["output"]
        is None
    )
    oldflame.json("bundle", for_windows.name, "--search", "kit", "--output", "out")
    with zipfile.ZipFile(tmp_path / "out" / for_windows.name) as archive:
        taken = {
            name.removeprefix("torch/lib/"): archive.read(name)
            for name in archive.namelist()
            if name.endswith(".dll")
        }
    del taken["torch_cuda.dll"]
    assert taken == {
        path.name: path.read_bytes()
        for path in tmp_path.glob("kit/bin/*")
        if path.name != "nvcuda.dll"
    }


def test_all_that_is_missing_is_reported_at_once(oldflame, for_windows, tmp_path):
    for name in ("zlibwapi.dll", "nvrtc-builtins64_118.dll"):
        (tmp_path / "kit/bin" / name).unlink()
    compile_library(tmp_path / "kit/bin/cudnn_ops_infer64_8.dll", "ops", code=container("sm_50"))
    answer = oldflame.json("bundle", for_windows.name, "--search", "kit", status=1)
    missing = {library["name"]: library for library in answer["missing"]}
    assert {name: library["needed_by"] for name, library in missing.items()} == {
        "cudnn_ops_infer64_8.dll": ["cudnn64_8.dll"],
        "nvrtc-builtins64_*.dll": ["nvrtc64_112_0.dll"],
        "zlibwapi.dll": ["cudnn_cnn_infer64_8.dll"],
    }
    assert "no code for 3.5, only for 5.0" in missing["cudnn_ops_infer64_8.dll"]["rejected"][0]
    assert answer["looked_in"][0].endswith("kit")
    assert not (tmp_path / "bundled").exists()


def test_delay_loaded_import_is_followed(oldflame, tmp_path):
    (tmp_path / "late.def").write_text("LIBRARY late.dll\nEXPORTS\nlate\n")
    output_of(
        "llvm-dlltool-14", "-m", "i386:x86-64", "-d", "late.def", "-l", "late.lib", cwd=tmp_path
    )
    source = "int late(void); int own(void) { return late(); } void __delayLoadHelper2(void) {}"
    (tmp_path / "own.c").write_text(source)
    output_of("x86_64-w64-mingw32-gcc-posix", "-c", "own.c", "-o", "own.o", cwd=tmp_path)
    link = [
        "/dll",
        "/noentry",
        "/export:own",
        "/delayload:late.dll",
        "/out:torch_cuda.dll",
        "own.o",
        "late.lib",
    ]
    output_of("lld-link-14", *link, cwd=tmp_path)
    name = pytorch_wheel(tmp_path, tmp_path / "torch_cuda.dll", WINDOWS).name
    assert [library["name"] for library in oldflame.json("bundle", name, status=1)["missing"]] == [
        "late.dll"
    ]


def test_manifest_is_shown_but_the_code_counts(oldflame, for_windows, tmp_path):
    oldflame.json("bundle", for_windows.name, "--search", "kit")
    manifest = manifest_of(tmp_path / "bundled" / for_windows.name)
    wanted = {
        "code": ["sm_35"],
        "cuda": "11.8",
        "min_driver": "452.39",
        "min_windows": "10.0",
        "verified": None,
    }
    assert wanted.items() <= manifest.items()
    assert "lowest driver      452.39" in oldflame("inspect", f"bundled/{for_windows.name}").out

    false = {
        "torch-1.13.1+cu118.dist-info/oldflame.json": json.dumps(
            manifest | {"code": ["sm_30"]}
        ).encode()
    }
    name = pytorch_wheel(tmp_path, tmp_path / "torch_cuda.dll", WINDOWS, false).name
    answer = oldflame.json("inspect", name, "--gpu", "3.0", status=1)
    assert answer["manifests"][0]["problems"][0].startswith(
        "The manifest claims [sm_30], but the code is [sm_35]"
    )


def test_the_original_is_never_replaced(oldflame, for_windows):
    before = for_windows.read_bytes()
    answer = oldflame.json("bundle", for_windows.name, "--search", "kit", "--output", ".", status=2)
    assert "would replace it" in answer["error"]["message"]
    assert for_windows.read_bytes() == before


@pytest.mark.parametrize("inside", ["", "_internal"])
def test_doctor_names_the_dll_behind_error_126(oldflame, for_windows, tmp_path, inside):
    oldflame.json("bundle", for_windows.name, "--search", "kit")
    zipfile.ZipFile(tmp_path / "bundled" / for_windows.name).extractall(tmp_path / "app" / inside)
    doctor = ["doctor", "--app", "app", *GTX_780]
    assert oldflame.json(*doctor)["outlook"] == "should-work"
    (tmp_path / "app" / inside / "torch/lib/zlibwapi.dll").unlink()
    finding = oldflame.json(*doctor, status=1)["findings"][0]
    assert finding["cause"] == "missing-library"
    assert "zlibwapi.dll, needed by cudnn_cnn_infer64_8.dll" in finding["summary"]


@pytest.mark.linux_only
def test_nvidias_packages_stand_for_their_libraries(oldflame, for_linux, tmp_path):
    answer = oldflame.json("bundle", for_linux, "--nvidia-packages")
    assert answer["requirements"] == ["nvidia-cublas-cu11==11.11.3.6"]
    check_record(answer["output"])
    site = tmp_path / "site"
    zipfile.ZipFile(answer["output"]).extractall(site)
    assert not list(site.rglob("libcublas*"))
    metadata = next(site.glob("*-info/METADATA")).read_text()
    assert "\nRequires-Dist: nvidia-cublas-cu11==11.11.3.6\n" in metadata
    (site / "nvidia/cublas").mkdir(parents=True)
    (tmp_path / "kit/lib64").rename(site / "nvidia/cublas/lib")
    assert "site/torch/lib/../../nvidia/cublas/lib/libcublas" in output_of(
        "ldd", site / "torch/lib/libtorch_cuda.so"
    )


def test_pytorch_for_windows_looks_in_nvidias_packages(oldflame, tmp_path):
    blas = compile_library(tmp_path / "kit/cublas64_11.dll", "blas")
    own = compile_library(tmp_path / "torch_cuda.dll", "own", {"blas": blas}, container("sm_35"))
    start = b"import os, sys\nif sys.platform == 'win32':\n    pass\nprint(os.environ['PATH'])\n"
    path = pytorch_wheel(tmp_path, own, WINDOWS, {"torch/__init__.py": start})
    answer = oldflame.json("bundle", path.name, "--nvidia-packages")
    assert (answer["requirements"], answer["missing"]) == (["nvidia-cublas-cu11==11.11.3.6"], [])
    zipfile.ZipFile(tmp_path / "bundled" / path.name).extractall(tmp_path / "site")
    (tmp_path / "site/nvidia/cublas/bin").mkdir(parents=True)
    printed = output_of(sys.executable, "-c", "import torch", cwd=tmp_path / "site")
    assert printed.startswith(str(tmp_path / "site/nvidia/cublas/bin"))
