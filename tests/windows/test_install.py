"""`install` under Wine, with a real Windows Python and its pip, and a stand-in for PyTorch."""

import os
import shutil
import subprocess

import pytest
from support.index import Index
from support.packages import container, contents_of, dll, torch_wheel, wheel
from support.program import GTX_780
from support.wine import WINE, windows_path, wine


@pytest.fixture
def install(oldflame, tmp_path):
    index = Index(tmp_path / "index")
    kernels = {"torch/lib/torch_cuda.dll": dll(container("sm_37", "compute_37"))}
    torch_wheel(index.folder / "whl/cu118/torch", "2.0.1+cu118", extra=kernels)
    wheel(index.folder / "simple/numpy", "numpy", "1.24.4", {"numpy/__init__.py": b""})
    oldflame.use_index(f"{index.url}/simple")

    def run(*arguments, status=0, command="install"):
        options = ["--torch", "2.0.1+cu118", "--torch-index", f"{index.url}/whl", "--yes"]
        return oldflame.json(command, *options, *arguments, status=status)

    yield run
    index.close()


def test_new_venv_in_an_awkward_folder(oldflame, install, python, tmp_path):
    oldflame.plug_in("NVIDIA GeForce GT 710|3.5|128b|2048", "475.14")
    venv = windows_path(tmp_path / "Jürgen & Zoë (x86)!" / "env")
    answer = install("--python", windows_path(python / "python.exe"), "--venv", venv, "--no-sweep")
    assert (answer["route"]["kind"], answer["verify"]["status"]) == ("retarget", "passed")
    assert answer["python"] == venv + r"\Scripts\python.exe"
    assert "No broken" in wine(
        answer["python"],
        "-m",
        "pip",
        "check",
        env=oldflame.env,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    assert oldflame.json("inspect", venv)["verdict"] == "runs"


def test_embedded_python_dll_in_use_and_undo(oldflame, install, python, tmp_path):
    app = tmp_path / "ComfyUI/python_embeded"
    shutil.copytree(
        python, app, ignore=shutil.ignore_patterns("Library", "venv", "test"), copy_function=os.link
    )
    (app / "python38._pth").write_text("Lib\nDLLs\n.\nimport site\n")
    old = torch_wheel(
        tmp_path, "2.5.1", ("sm_50",), extra={"torch/lib/torch_cuda.dll": dll(container("sm_50"))}
    )
    shutil.unpack_archive(old, app / "Lib/site-packages", "zip")
    before = contents_of(app / "Lib/site-packages")
    target = ["--python", windows_path(app.parent)]

    library = windows_path(app / "Lib/site-packages/torch/lib/torch_cuda.dll")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print('loaded', flush=True); input()"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [WINE, app / "python.exe", "-B", "-c", script, library], text=True, **pipes
    ) as user:
        assert user.stdout.readline() == "loaded\n"
        message = install(*GTX_780, *target, status=3)["error"]["message"]
        user.communicate("\n")
    assert (
        message
        == f"{library} is in use. Close every program that uses it, such as Python, then try again."
    )
    assert contents_of(app / "Lib/site-packages") == before

    assert install(*GTX_780, *target)["verify"]["torch"] == "2.0.1+cu118"
    oldflame.json("install", "--undo", *target)
    assert contents_of(app / "Lib/site-packages") == before


@pytest.fixture
def portable(python, tmp_path):
    """A folder laid out like ComfyUI's portable package, whose PyTorch is too new for the card."""
    app = tmp_path / "ComfyUI portable"
    unwanted = shutil.ignore_patterns("Library", "venv", "test")
    shutil.copytree(python, app / "python_embeded", ignore=unwanted, copy_function=os.link)
    (app / "python_embeded/python38._pth").write_text("Lib\nDLLs\n.\nimport site\n")
    (app / "ComfyUI").mkdir()
    (app / "ComfyUI/requirements.txt").write_bytes(b"torch\r\nnumpy>=1.20\r\n")
    kernels = {"torch/lib/torch_cuda.dll": dll(container("sm_50"))}
    old = torch_wheel(tmp_path, "2.4.1", ("sm_50",), extra=kernels)
    shutil.unpack_archive(old, app / "python_embeded/Lib/site-packages", "zip")
    return app


def test_fix_of_a_portable_application(oldflame, install, portable):
    before = contents_of(portable / "python_embeded/Lib/site-packages")
    answer = install(windows_path(portable), *GTX_780, command="fix")
    assert answer["python"] == windows_path(portable / "python_embeded/python.exe")
    assert "update_comfyui.bat" in answer["launcher_note"]
    assert oldflame.json("inspect", windows_path(portable), *GTX_780)["verdict"] == "runs"
    assert (portable / "python_embeded/Lib/site-packages/oldflame-pip.pth").exists()
    oldflame.json("fix", windows_path(portable), "--undo")
    assert contents_of(portable / "python_embeded/Lib/site-packages") == before


def test_forges_shared_venv_in_the_consoles_code_page(oldflame, python, tmp_path):
    shutil.copytree(python, tmp_path / "Zoë/venv", copy_function=os.link)
    (tmp_path / "forge/modules_forge").mkdir(parents=True)
    for name in ("launch.py", "webui.py"):
        (tmp_path / "forge" / name).touch()
    settings = f"set A1111_HOME={windows_path(tmp_path)}\\Zoë\r\nset VENV_DIR=%A1111_HOME%/venv\r\n"
    (tmp_path / "forge/webui-user.bat").write_bytes(settings.encode("cp437"))
    said = oldflame("doctor", "--venv", "forge", *GTX_780).out
    assert windows_path(tmp_path / "Zoë/venv") in said
