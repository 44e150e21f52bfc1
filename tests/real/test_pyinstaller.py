"""A program that the real PyInstaller has frozen, started before and after its repair."""

import json

import pytest
from support.frozen import GTX_1080, build_for
from support.index import Index
from support.installing import UV, make_venv
from support.packages import container, library, wheel
from support.program import GTX_780, Program, output_of

MAIN = """
import ctypes, json, os, sys, torch, torch.version
print(json.dumps([torch.version.cuda, torch.backends.cudnn.enabled, "é".encode("latin1").hex()]))
"""
TORCH = b"""
import types
__version__ = "2.6.0"
backends = types.SimpleNamespace(cudnn=types.SimpleNamespace(enabled=True))
"""


def freeze(folder, pyinstaller, *wheels):
    """The packages' Python is compiled into the executable, and their files lie beside it."""
    own = wheel(folder, "stand-in", "1", {"torch/__init__.py": TORCH})
    venv = make_venv(folder / "venv", *wheels, own)
    output_of(
        UV, "pip", "install", "--quiet", "--python", venv / "bin/python", *pyinstaller.split()
    )
    (folder / "program.py").write_text(MAIN, encoding="utf-8")
    (folder / "hooks").mkdir()
    (folder / "hooks/hook-torch.py").touch()  # in place of the one for the real PyTorch
    site = next(venv.glob("lib/*/site-packages"))
    options = ["--log-level=ERROR", "--additional-hooks-dir=hooks", "--distpath=."]
    options += [f"--add-data={site / name}:{name}" for name in ("torch", "torchvision", "nvidia")]
    output_of(venv / "bin/python", "-m", "PyInstaller", *options, "program.py", cwd=folder)
    return lambda: json.loads(output_of(folder / "program/program"))


@pytest.mark.parametrize("pyinstaller", ["pyinstaller>=6", "pyinstaller==5.13.2 setuptools<80"])
def test_it_starts_with_the_hook_and_the_new_libraries_version(tmp_path, pyinstaller):
    cudnn = {"nvidia/cudnn/lib/libcudnn_cnn.so.9": library(container("sm_50"))}
    old = build_for(tmp_path / "old", "12.8", "sm_75", "2.6.0", "0.21.0")
    start = freeze(tmp_path, pyinstaller, *old, wheel(tmp_path, "cudnn", "9", cudnn))
    assert start() == ["12.8", True, "e9"]

    oldflame, index = Program(tmp_path), Index(tmp_path / "index")
    try:
        build_for(index.folder, "12.6", "sm_60", "2.6.0", "0.21.0")
        build_for(index.folder, "11.8", "sm_37", "2.6.0", "0.21.0")
        cublas = {"nvidia/cublas/lib/libcublas.so.11": library(container("sm_35"))}
        index.add("nvidia-cublas-cu12", "11.8", cublas)
        oldflame.use_index(f"{index.url}/simple")
        for card, after in ((GTX_1080, ["12.6", True]), (GTX_780, ["11.8", False])):
            oldflame.json("fix", "program", "--yes", "--torch-index", f"{index.url}/whl", *card)
            assert start() == [*after, "e9"]
    finally:
        index.close()
    oldflame.json("fix", "program", "--undo")
    assert start() == ["12.8", True, "e9"]
