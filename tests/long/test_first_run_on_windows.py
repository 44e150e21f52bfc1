"""A first `fix` under Wine, with what users have: the real uv.exe, an embedded Python 3.13, a real
PyTorch and an index in the format of PyTorch's own.

No CUDA build for Windows is in a package registry, so the CPU wheel stands in for one, with one small
library of device code added. Its checks run on the processor.
"""

import shutil
import subprocess
import sys
import zipfile

import pytest
from support.index import Index, PyTorchHost
from support.packages import container, contents_of, dll, record_hash, torch_wheel
from support.program import ON_WINDOWS, lacking, output_of
from support.wine import WINE, windows_path, wine

RELEASE = "2.11.0"
GTX_1060 = ["--gpu", "GTX 1060", "--driver", "581.57", "--os", "windows"]
START = ".\\python_embeded\\python.exe -s ComfyUI\\main.py --windows-standalone-build\r\npause\r\n"

# uv needs this one function of Windows 10, which Wine 8 lacks.
RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL ProcessPrng(PBYTE bytes, SIZE_T size) { return SystemFunction036(bytes, size); }
"""


@pytest.fixture
def windows(oldflame, tmp_path):
    if not ON_WINDOWS or not shutil.which("micromamba"):
        lacking("this needs the Windows executable and micromamba")
    library = oldflame.on_drive_c("windows/system32/bcryptprimitives.dll")
    compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-xc", "-", "-ladvapi32"]
    output_of(*compiler, "-o", library, input=RANDOM_BYTES)
    # PyTorch needs Microsoft's own C library, and Intel's OpenMP asks what Wine cannot answer.
    oldflame.env["WINEDLLOVERRIDES"] = oldflame.env.get("WINEDLLOVERRIDES", "") + ";ucrtbase=n,b"
    oldflame.env["KMP_AFFINITY"] = "disabled"


def make_embedded_python(folder, scratch):
    """conda-forge's Python, laid out as python.org's embeddable package is."""
    create = [
        "micromamba",
        "create",
        "--yes",
        "--quiet",
        "--platform",
        "win-64",
        "-c",
        "conda-forge",
    ]
    output_of(*create, "-p", scratch, "python=3.13")
    folder.mkdir(parents=True)
    patterns = ["python.exe", "*.dll", "DLLs/*.pyd", "Library/bin/*.dll"]
    for file in (file for pattern in patterns for file in scratch.glob(pattern)):
        if file.name != "_wmi.pyd" and not file.name.startswith("api-ms"):  # these fail under Wine
            shutil.copy(file, folder)
    for name in ("test", "venv", "ensurepip", "site-packages"):
        shutil.rmtree(scratch / "Lib" / name, ignore_errors=True)
    with zipfile.ZipFile(folder / "python313.zip", "w") as archive:
        for file in (scratch / "Lib").rglob("*.py"):
            archive.write(file, file.relative_to(scratch / "Lib"))
    (folder / "python313._pth").write_text("python313.zip\n.\nimport site\n")
    (folder / "Lib/site-packages").mkdir(parents=True)
    shutil.rmtree(scratch)


def dress_as_cuda_build(real, folder):
    version = f"{RELEASE}+cu126"
    folder.mkdir(parents=True)
    path = folder / real.name.replace(RELEASE, version)
    rows = ""
    with zipfile.ZipFile(real) as source, zipfile.ZipFile(path, "w") as wheel:
        names = [name for name in source.namelist() if not name.endswith(("/RECORD", "/", ".lib"))]
        names = [name for name in names if not name.startswith("torch/include/")]
        for name in [*names, "torch/lib/torch_cuda.dll"]:
            contents = source.read(name) if name in source.NameToInfo else dll(container("sm_61"))
            if name.endswith(("/METADATA", "torch/version.py")):
                contents = contents.replace(b"+cpu", b"").replace(
                    RELEASE.encode(), version.encode(), 1
                )
            name = name.replace(f"torch-{RELEASE}.dist", f"torch-{version}.dist")
            wheel.writestr(name, contents)
            rows += f"{name},{record_hash(contents)},{len(contents)}\n"
        record = f"torch-{version}.dist-info/RECORD"
        wheel.writestr(record, f"{rows}{record},,\n")
    real.unlink()


def publish(folder, *requirements):
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary", ":all:"]
    download += ["--platform", "win_amd64", "--python-version", "3.13", "--no-deps"]
    output_of(*download, "-d", folder, *requirements)
    for wheel in list(folder.glob("*.whl")):
        page = folder / wheel.name.split("-")[0].lower().replace("_", "-")
        page.mkdir()
        wheel.rename(page / wheel.name)


@pytest.fixture
def indexes(oldflame, tmp_path):
    """pip's usual index, and the two hosts of PyTorch's."""
    usual = Index(tmp_path / "usual")
    needs = "filelock typing-extensions setuptools<82 sympy mpmath<1.4 networkx jinja2 markupsafe fsspec"
    publish(usual.folder / "simple", f"torch=={RELEASE}", "uv", "pip", "numpy", *needs.split())
    hosts = [PyTorchHost(tmp_path / "pytorch") for _ in range(2)]
    dress_as_cuda_build(next(usual.folder.glob("simple/torch/*")), tmp_path / "pytorch/whl/cu126")
    hosts[0].links_to = hosts[1].url
    oldflame.use_index(f"{usual.url}/simple")
    yield usual, *hosts
    for server in (usual, *hosts):
        server.close()


def test_portable_comfyui(oldflame, windows, indexes, tmp_path):
    usual, pages, _ = indexes
    app = tmp_path / "Zoë's ComfyUI portable"
    make_embedded_python(app / "python_embeded", tmp_path / "conda")
    python, site = app / "python_embeded/python.exe", app / "python_embeded/Lib/site-packages"
    (app / "ComfyUI/comfy").mkdir(parents=True)
    (app / "ComfyUI/requirements.txt").write_bytes(b"torch\r\nnumpy\r\n")
    (app / "ComfyUI/main.py").write_text(
        "import torch; print(torch.__version__, torch.ones(3).sum())"
    )
    (app / "run_nvidia_gpu.bat").write_text(START, newline="")
    too_new = {
        "torch/lib/torch_cuda.dll": dll(container("sm_75")),
        "torch/version.py": f"__version__ = '{RELEASE}+cu130'\n".encode(),
    }
    old = torch_wheel(tmp_path, f"{RELEASE}+cu130", ("sm_75",), extra=too_new)
    shutil.unpack_archive(old, site, "zip")
    shutil.unpack_archive(next(usual.folder.glob("simple/pip/*")), site, "zip")
    # Another PyTorch, from an earlier `pip install --user`, which the launcher's -s hides.
    oldflame.env["PYTHONUSERBASE"] = windows_path(tmp_path / "user")
    shutil.unpack_archive(old, tmp_path / "user/Python313/site-packages", "zip")
    before = contents_of(site)

    waiting = [WINE, python, "-B", "-c", "print(flush=True); input()"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    options = [windows_path(app), *GTX_1060, "--torch-index", f"{pages.url}/whl"]
    with subprocess.Popen(waiting, env=oldflame.env, **pipes) as running:
        running.stdout.readline()
        proposal = oldflame("fix", *options, "--dry-run").out
        running.communicate(b"\n")
    assert "Still running from here: python.exe" in proposal

    answer = oldflame.json("fix", *options, "--yes")
    assert (answer["route"]["torch"], answer["route"]["cuda"]) == (RELEASE, "12.6")
    assert (answer["cured"][0]["cause"], answer["left"]) == ("pytorch-lacks-code", [])
    assert next(site.glob("torch-*/INSTALLER")).read_text().strip() == "uv"
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": oldflame.env}
    printed = wine("cmd", "/c", "run_nvidia_gpu.bat", cwd=app, **quiet)
    assert f"{RELEASE}+cu126 tensor(3.)" in printed

    another = [WINE, python, "-B", "-s", "-m", "pip", "install", "--dry-run", "torch==2.16.0"]
    torch_wheel(usual.folder / "simple/torch", "2.16.0")
    held = subprocess.run(another, env=oldflame.env, input="", capture_output=True, text=True)
    assert held.returncode == 1 and "(constraint)" in held.stdout + held.stderr

    oldflame.json("fix", windows_path(app), "--undo")
    assert contents_of(site) == before
    shutil.rmtree(tmp_path)
