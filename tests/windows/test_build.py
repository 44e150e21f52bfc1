"""Builds under Wine. Python is real; Visual Studio and nvcc are stand-ins that record their calls."""

import json
import os
import shutil

import pytest
from support.downloads import sha256, use_downloads
from support.index import Index
from support.miniature import make_tree, runs_in, serve_build_tools, write_files
from support.packages import container, contents_of, dll
from support.program import PROGRAM, output_of
from support.wine import drive_c, windows_path, wine

STUDIO = "Program Files (x86)/Microsoft Visual Studio/2019/Community"
CUDA = "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v10.1"
NVTX = "Program Files/NVIDIA Corporation/NvToolsExt/lib/x64/nvToolsExt64_1.lib"


@pytest.fixture
def machine(oldflame, fake_tool):
    """The guide's: Visual Studio 2019, CUDA 10.1 and cuDNN 7.6."""

    use_downloads(oldflame)

    def set_up(cuda="10.1.243", toolsets=("14.16.27023", "14.29.30133")):
        instance = {
            "installationPath": windows_path(drive_c() / STUDIO),
            "installationVersion": "16.11.34601.136",
        }
        fake_tool(
            "Program Files (x86)/Microsoft Visual Studio/Installer/vswhere.exe",
            json.dumps([instance]),
        )
        files = {
            f"{STUDIO}/VC/Auxiliary/Build/vcvarsall.bat": '@set "VCVARS_GOT=%*"\r\n@set "Path=C:\\msvc;%PATH%"\r\n',
            f"{CUDA}/version.txt": f"CUDA Version {cuda}",
            f"{CUDA}/include/cudnn.h": "#define CUDNN_MAJOR 7\n#define CUDNN_MINOR 6\n",
            NVTX: "",
            "Program Files (x86)/Windows Kits/10/Include/10.0.19041.0/marker": "",
        }
        files |= {
            f"{STUDIO}/VC/Tools/MSVC/{toolset}/bin/Hostx64/x64/cl.exe": "" for toolset in toolsets
        }
        for name, text in files.items():
            oldflame.on_drive_c(name).write_bytes(text.encode())
        return fake_tool(f"{CUDA}/bin/nvcc.exe", "")

    return set_up


@pytest.mark.parametrize(
    ("gpu", "torch", "force", "version", "edits"),
    [
        ("10de:1290", "1.7.1", [], "1.7.1+cu101", []),
        (
            "GTX 660M",
            "1.10.0",
            ["--force"],
            "1.10.0+cu101.forced",
            ["cuda.cmake", "codegen.cpp", "cuda_codegen.cpp", "cpp_extension.py"],
        ),
    ],
    ids=["the guide", "forced"],
)
def test_build(oldflame, machine, python, tmp_path, gpu, torch, force, version, edits):
    nvcc_arguments = machine()
    arch = "30" if force else "35"
    # This nvcc is too new to make sm_30, or to say that it is 10.1, so the labels are set here.
    code = bytearray(container("sm_35", compressed=False))
    code[0x2C], code[code.index(b"\x7fELF") + 20] = int(arch), 101
    oldflame.on_drive_c(f"{CUDA}/bin/nvcc.out").write_bytes(code)
    tree = drive_c() / "a & b (é)!"
    shutil.rmtree(tree, ignore_errors=True)
    make_tree(tree, version=torch + "a0")
    (tree / "prebuilt.dll").write_bytes(dll(bytes(code)))
    before = contents_of(tree)
    index = Index(tmp_path / "index")
    serve_build_tools(index.folder / "simple")
    oldflame.use_index(f"{index.url}/simple")

    options = [
        "--gpu",
        gpu,
        "--driver",
        "426.00",
        "--python",
        windows_path(python),
        "--source",
        windows_path(tree),
    ]
    answer = oldflame.json("build", *options, *force)
    index.close()
    assert answer["wheels"] == [windows_path(tmp_path / f"torch-{version}-cp38-cp38-win_amd64.whl")]
    assert nvcc_arguments.read_text().endswith(
        f"--use-local-env -gencode arch=compute_{arch},code=sm_{arch}"
    )
    (run,) = runs_in(tree)
    cuda = windows_path(drive_c() / CUDA)
    wanted = {
        "TORCH_CUDA_ARCH_LIST": ".".join(arch),
        "CUDA_PATH": cuda,
        "CUDNN_LIB_DIR": cuda + r"\lib\x64",
        "CMAKE_GENERATOR": "Ninja",
        "DISTUTILS_USE_SDK": "1",
    }
    assert wanted.items() <= run["env"].items()
    assert run["env"]["VCVARS_GOT"].split() == ["x64", "-vcvars_ver=14.29.30133"]
    assert run["env"]["PATH"].split(";")[1:3] == [cuda + r"\bin", r"C:\msvc"]

    restored = oldflame.json("build", "--restore", "--source", windows_path(tree))["restored"]
    assert [os.path.basename(name) for name in restored] == edits
    assert before.items() <= contents_of(tree).items()


def test_toolset_is_bounded_from_both_sides(oldflame, machine):
    machine(cuda="10.1.105", toolsets=("14.11.25503", "14.29.30133"))
    problems = oldflame.json("build", "--gpu", "920M", "--torch", "1.7.1", "--dry-run")["problems"]
    assert "and there is only 14.11.25503 and 14.29.30133. Add toolset 14.16 with:" in problems[0]
    assert problems[0].endswith(
        '2019\\Community" --add Microsoft.VisualStudio.Component.VC.v141.x86.x64'
    )


def test_nvtx_is_fetched_where_only_its_folders_are_left(oldflame, machine):
    machine()
    (drive_c() / NVTX).unlink()
    use_downloads(oldflame, {"part": "nvtx", "url": "http://127.0.0.1/NvToolsExt.7z"})
    run = oldflame("build", "--gpu", "920M", "--torch", "1.7.1", "--dry-run")
    assert "Fetch NVTX" in run.out
    assert "NVTX was not found" not in run.out
    assert 'Install "Git for Windows"' in " ".join(run.out.split())


def test_batch_file_keeps_awkward_paths(oldflame, machine, tmp_path):
    machine()
    mkl = r"D:\R&D (x86)\100% ^new!\mkl"
    script = oldflame.json("env", "--gpu", "GTX 660M", "--shell", "cmd", "--mkl", mkl)["script"]
    (tmp_path / "env.bat").write_bytes(script.encode())
    (tmp_path / "use.bat").write_text("@call env.bat\r\n@set\r\n")
    lines = wine("cmd", "/c", "use.bat", cwd=tmp_path, env=oldflame.env).splitlines()
    assert {
        f"INTEL_MKL_DIR={mkl}",
        "VCVARS_GOT=x64 -vcvars_ver=14.29.30133",
        "TORCH_CUDA_ARCH_LIST=3.0",
    } <= set(lines)


def test_installer_is_unpacked_without_its_driver(oldflame, machine, python, server, tmp_path):
    machine()
    (drive_c() / CUDA / "bin/nvcc.exe").unlink()
    write_files(
        tmp_path / "inside",
        {
            "nvcc/bin/nvcc.exe": "",
            "nvcc/include/cuda.h": "#define CUDA_VERSION 10010",
            "nvcc/lib/x64/cudart.lib": "",
            "cublas_dev/include/cublas.h": "",
            "Display.Driver/nvlddmkm.sys": "",
        },
    )
    output_of("7z", "a", "../payload.7z", ".", cwd=tmp_path / "inside")
    installer = (PROGRAM.parent / "tests/fake_tool.exe").read_bytes() + (
        tmp_path / "payload.7z"
    ).read_bytes()
    use_downloads(
        oldflame,
        {"part": "cuda", "url": server.offer("cuda.exe", installer), "sha256": sha256(installer)},
    )
    server.limit = lambda start: None if start else 200_000
    options = [
        "--gpu",
        "GTX 660M",
        "--python",
        windows_path(python),
        "--source",
        windows_path(make_tree(drive_c() / "pt", version="1.9.1")),
    ]
    oldflame.json("build", *options, "--no-cudnn", "--fetch-only", "--accept-nvidia-licence")
    assert server.ranges == [0, 200_000]
    (home,) = tmp_path.glob("cache/toolchain/cuda-*/")
    unpacked = {str(path.relative_to(home)) for path in home.rglob("*.*")}
    assert unpacked == {"bin/nvcc.exe", "include/cuda.h", "include/cublas.h", "lib/x64/cudart.lib"}


def test_msvc_that_vswhere_does_not_list(oldflame, machine):
    machine(toolsets=("14.28.29910",))
    arguments = ["--gpu", "920M", "--torch", "1.7.1"]

    def problems(*more):
        return " ".join(oldflame.json("build", "--dry-run", *arguments, *more)["problems"])

    assert "there is only 14.28.29910" in problems()
    tools = "portable/VC/Tools/MSVC/14.29.30133/bin/Hostx64/x64"
    oldflame.on_drive_c(f"{tools}/cl.exe").write_text("")
    oldflame.on_drive_c("portable/setup_x64.bat").write_text("")
    assert "MSVC" not in problems("--compiler", r"C:\portable")
    script = oldflame("env", *arguments, "--compiler", r"C:\portable").out
    assert r'call "C:\portable\setup_x64.bat"' in script
    oldflame.env |= {"WINEPATH": windows_path(drive_c() / tools), "INCLUDE": r"C:\portable\include"}
    assert "MSVC" not in problems()
    assert "call " not in oldflame("env", *arguments).out
