"""`fix` for programs that have PyTorch frozen into them, laid out as PyInstaller 6 does."""

import sys
import zipfile

import pytest
from support.frozen import GTX_1080, build_for
from support.lowering import compiler, lowerable_torch
from support.packages import container, contents_of, library, torch_wheel
from support.program import GTX_780

pytestmark = pytest.mark.linux_only


@pytest.fixture
def program(tmp_path):
    def freeze(*wheels, by_pyinstaller=True):
        home = tmp_path / "program/_internal"
        for path in wheels:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(home)
        (home / "libpython{}.{}.so.1.0".format(*sys.version_info)).write_bytes(library())
        for file in list(home.glob("**/lib/*.so*")):
            (home / file.name).symlink_to(file.relative_to(home))
        if by_pyinstaller:
            with zipfile.ZipFile(home / "base_library.zip", "w") as archive:
                archive.writestr("encodings/aliases.pyc", "compiled")
        return home

    return freeze


def old_pytorch(folder, version="2.0.1+cu118", extra=None):
    source = {"torch/version.py": f"__version__ = '{version}'\n".encode()}
    return torch_wheel(folder, version, extra=source | (extra or {}))


def test_relabels_in_place_and_back(oldflame, program, tmp_path):
    home = program(old_pytorch(tmp_path))
    before = contents_of(home)
    step = oldflame.json("doctor", "--app", "program", *GTX_780, status=1)["findings"][1]
    assert "relabels" in step["summary"] and step["fix"].startswith("oldflame fix")
    planned = oldflame.json("fix", "program", *GTX_780, "--dry-run")
    assert planned["route"] == {"kind": "retarget", "torch": "2.0.1"}
    assert oldflame("fix", "program", *GTX_780, typed="n\n").status == 1
    assert contents_of(home) == before

    answer = oldflame.json("fix", "program", *GTX_780, "--yes")
    assert [found["cause"] for found in answer["cured"]] == ["pytorch-lacks-code"]
    assert (answer["cured"], answer["left"]) == (planned["cured"], [])
    assert oldflame.json("inspect", "program", *GTX_780)["verdict"] == "runs"
    assert not oldflame.json("fix", "program", *GTX_780, "--yes")["changed"]
    listed = oldflame.json("fix", "program", "--undo", "--dry-run")["restored"]
    assert sorted(oldflame.json("fix", "program", "--undo")["restored"]) == sorted(listed)
    assert contents_of(home) == before


def test_lowers_in_place_with_the_hook(oldflame, program, tmp_path):
    home = program(lowerable_torch(tmp_path))
    card = ["--gpu", "GTX 680", "--driver", "470.256.02"]
    answer = oldflame.json("fix", "program", *card, "--yes", "--ptx-compiler", compiler("470"))
    assert (answer["route"]["kind"], answer["hook"]) == ("lower", ["magma"])
    assert oldflame.json("inspect", "program", *card)["verdict"] == "runs"
    assert "encodings/aliases.py" in zipfile.ZipFile(home / "base_library.zip").namelist()


def test_exchanges_the_libraries_for_another_cudas(install, index, oldflame, program, tmp_path):
    home = program(*build_for(tmp_path / "old", "13.0", "sm_75", "2.9.1", "0.24.1"))
    (home / "libtorch_cuda.so").unlink()  # older versions of PyInstaller make copies
    (home / "libtorch_cuda.so").write_bytes((home / "torch/lib/libtorch_cuda.so").read_bytes())
    before = contents_of(home)
    failed = install("program", *GTX_1080, command="fix", status=3)
    assert (len(failed["left"]), contents_of(home)) == (1, before)

    build_for(index.folder, "12.6", "sm_60", "2.9.1", "0.24.1")
    answer = install("program", *GTX_1080, command="fix")
    assert (answer["route"]["torch"], answer["route"]["cuda"]) == ("2.9.1", "12.6")
    assert (len(answer["cured"]), answer["left"]) == (1, [])
    files = oldflame.json("inspect", home, *GTX_1080)["files"]
    assert {file["path"]: file["verdict"] for file in files} == {
        "libtorch_cuda.so": "runs",
        "nvidia/cublas/lib/libcublas.so.12": "runs",
        "torch/lib/libtorch_cuda.so": "runs",
        "torchvision/_C.so": "runs",
    }
    assert "12.6" in (home / "torch/version.py").read_text()
    oldflame.json("fix", "program", "--undo")
    assert contents_of(home) == before


def test_a_release_that_nothing_serves_is_refused_without_a_command(oldflame, program, tmp_path):
    home = program(*build_for(tmp_path, "12.8", "sm_75"))
    before = contents_of(home)
    answer = oldflame.json("fix", "program", *GTX_780, "--yes", status=1)
    assert "no build of PyTorch 2.8.0+cu128 serves this card" in answer["error"]["message"]
    assert "from its Python source" in answer["error"]["message"]
    assert (answer["cured"], len(answer["left"]), contents_of(home)) == ([], 1, before)
    diagnosis = oldflame.json("doctor", "--app", "program", *GTX_780, status=1)
    assert not any(finding["fix"] for finding in diagnosis["findings"])


@pytest.mark.parametrize("by_pyinstaller", [True, False])
def test_cudnn_is_switched_off_where_a_hook_can_be(oldflame, program, tmp_path, by_pyinstaller):
    cudnn = {"nvidia/cudnn/lib/libcudnn_cnn.so.9": library(container("sm_50"))}
    program(old_pytorch(tmp_path, "2.7.1+cu118", cudnn), by_pyinstaller=by_pyinstaller)
    answer = oldflame.json("fix", "program", *GTX_780, "--yes", status=int(not by_pyinstaller))
    if by_pyinstaller:
        assert (answer["hook"], answer["left"]) == (["cudnn"], [])
    else:
        assert "needs a start-up hook" in answer["error"]["message"]


def test_what_is_packed_out_of_reach_is_said_to_be(oldflame, tmp_path):
    (tmp_path / "one").mkdir()
    (tmp_path / "one/tool.exe").write_bytes(b"MZ" + bytes(99) + b"MEI\14\13\12\13\16" + bytes(80))
    for path in ("one", "one/tool.exe"):
        message = oldflame.json("fix", path, *GTX_780, status=1)["error"]["message"]
        assert "tool.exe is packed into one file" in message
    (tmp_path / "other/_internal").mkdir(parents=True)
    (tmp_path / "other/_internal/base_library.zip").touch()
    message = oldflame.json("fix", "other", *GTX_780, status=1)["error"]["message"]
    assert "is packed and has no PyTorch" in message
