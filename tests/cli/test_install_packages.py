"""PyTorch chosen together with an application, and kept afterwards."""

import subprocess

import pytest
from support.installing import (
    BASE_PYTHON,
    FROM_USUAL_INDEX,
    UV,
    WITH_PIP_AND_UV,
    as_user,
    frozen,
    make_venv,
    pip,
)
from support.packages import contents_of, torch_wheel
from support.program import GTX_780, output_of

pytestmark = pytest.mark.linux_only
ANY_RELEASE = [*GTX_780, "--cuda", "11.7"]
REJECTS = (
    b"import sys; print('Disabling PyTorch because PyTorch >= 2.6 is required', file=sys.stderr)"
)


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "env")


@WITH_PIP_AND_UV
def test_application_gets_its_companion_and_versions_that_fit(oldflame, install, index, tmp_path):
    command = {
        "yolo/__init__.py": b"def main(): print('detected')",
        "yolo-8.0.dist-info/entry_points.txt": b"[console_scripts]\nyolo = yolo:main\n",
    }
    index.add("yolo", "8.0", command, ["torch", "torchvision", "numpy"])
    index.add("yolo", "9.0", requires=["torch>=2.4"])
    answer = install("yolo", *ANY_RELEASE, "--venv", "env", "--python", BASE_PYTHON)
    assert {"yolo==8.0", "torchvision==0.15.2", "numpy==1.26.4"} <= set(frozen(tmp_path / "env"))
    assert [(held["package"], held["newest"]) for held in answer["held_back"]] == [("yolo", "9.0")]
    assert output_of(tmp_path / "env/bin/yolo") == "detected\n"
    assert oldflame.json("inspect", "env", *GTX_780)["verdict"] == "runs"


@WITH_PIP_AND_UV
def test_release_that_the_application_rules_out_is_not_downloaded(install, index, venv):
    torch_wheel(index.folder / "simple/torch", "2.0.0")
    index.add("app", "1", requires=["helper"])
    index.add("helper", "1", requires=["torch==2.0.0"])
    assert install("app", *ANY_RELEASE, "--venv", venv)["route"]["torch"] == "2.0.0"
    assert not [name for name, _ in index.downloads if name.startswith("torch-2.0.1")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_file_as_people_save_it(install, index, venv, tmp_path, encoding):
    torch_wheel(index.folder / "simple/torch", "2.0.0")
    for name in ("alpha", "beta", "gamma"):
        index.add(name, "1")
    index.add("beta", "2")
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/more.txt").write_text("beta\ngamma; sys_platform == 'win32'\n")
    (tmp_path / "lists/bounds.txt").write_text("beta<2\n")
    text = "# mine\r\nTorch == 2.0.0+cu128  # pinned\r\n\r\nalpha \\\r\n  >=1\r\n-r more.txt\r\n-cbounds.txt"
    (tmp_path / "lists/my list.txt").write_bytes(text.encode(encoding))
    install("-r", "lists/my list.txt", *ANY_RELEASE, "--venv", venv)
    assert frozen(venv) == ["alpha==1", "beta==1", "numpy==1.26.4", "torch==2.0.0"]


def test_hashes_in_a_requirements_file_are_checked(install, index, venv, tmp_path):
    index.add("alpha", "1")
    (tmp_path / "locked.txt").write_text(f"alpha==1 \\\n  --hash=sha256:{'0' * 64}\n")
    answer = install("-r", "locked.txt", *FROM_USUAL_INDEX, "--venv", venv, status=3)
    assert ("Hash mismatch" in answer["error"]["message"], frozen(venv)) == (True, [])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["torch>=9"], 1, "you ask for torch>=9, and what can run here is PyTorch"),
        (["needy"], 1, "torch>=2.8"),
        (["no-such-package"], 2, "no package named 'no-such-package'"),
        (["two words"], 2, "'two words' is neither a package"),
        (["list.txt"], 2, "put -r before it"),
        (["-r", "list.txt"], 2, "list.txt: line 2: 'what is this' is neither"),
        (["-r", "loop.txt"], 2, "includes itself"),
        (["-r", "absent.txt"], 2, "cannot open absent.txt"),
    ],
)
def test_what_cannot_be_met_changes_nothing(
    install, index, lived_in, tmp_path, arguments, status, words
):
    index.add("needy", "1", requires=["torch>=2.8"])
    (tmp_path / "list.txt").write_text("numpy\nwhat is this\n")
    (tmp_path / "loop.txt").write_text("-r loop.txt\n")
    before = contents_of(lived_in)
    answer = install(*arguments, *ANY_RELEASE, "--venv", lived_in, status=status)
    assert words in answer["error"]["message"]
    assert contents_of(lived_in) == before
    assert not [name for name, _ in index.downloads if name.startswith("torch-")]


def test_package_that_rejects_this_pytorch_is_taken_from_an_earlier_day(
    oldflame, install, index, venv
):
    """Its newest helper is what rejects it, so no version of the package itself would do."""
    index.add("models", "1.0", {"models.py": b"import hub"}, ["hub"], published="2020-01-01")
    index.add("hub", "1.0", published="2020-01-01")
    index.add("hub", "2.0", {"hub.py": REJECTS}, published="2999-01-01")
    (held,) = install("models", *FROM_USUAL_INDEX, "--venv", venv)["held_back"]
    assert "Disabling PyTorch because PyTorch >= 2.6 is required" in held["reason"]
    assert {"models==1.0", "hub==1.0"} <= set(frozen(venv))


@WITH_PIP_AND_UV
def test_older_version_is_found_on_an_index_without_dates(oldflame, install, index, venv):
    index.add("models", "4.46.3")
    index.add("models", "5.0", {"models.py": b"import os; os.abort()"})
    index.add("models", "5.1", {"models.py": b"raise AttributeError('no torch.compiler')"})
    (held,) = install("models", *FROM_USUAL_INDEX, "--venv", venv)["held_back"]
    assert held == {
        "package": "models",
        "version": "4.46.3",
        "newest": "5.1",
        "reason": "models 5.1 does not import with PyTorch 2.0.1: AttributeError: no torch.compiler",
    }
    pip(venv, "install", "--upgrade", "models", env=as_user(oldflame))
    assert "models==4.46.3" in frozen(venv)


def test_newer_pytorch_is_taken_with_its_cudnn_switched_off(install, index, venv):
    for version in ("2.3.1", "2.7.1"):
        torch_wheel(index.folder / "whl/cu118/torch", f"{version}+cu118")
    needs_newer = b"import torch; assert torch.__version__ > '2.4', 'needs a newer torch'"
    index.add("app", "1", {"app.py": needs_newer})
    answer = install("app", *GTX_780, "--venv", venv)
    assert (answer["route"]["torch"], answer["hook"][:2]) == ("2.7.1", ["cudnn", "compile"])
    assert "needs a newer torch" in answer["failed_attempts"][0]["reason"]


def test_missing_system_library_is_told_and_blames_no_version(install, index, venv):
    error = "libGL.so.1: cannot open shared object file"
    index.add("viewer", "1", {"viewer.py": f"raise ImportError('{error}')".encode()})
    answer = install("viewer", *FROM_USUAL_INDEX, "--venv", venv)
    assert (error in answer["notes"][0], answer["held_back"]) == (True, [])


def test_plain_pip_can_no_longer_spoil_it(oldflame, install, index, tmp_path):
    venv = make_venv(tmp_path / "my env")
    (venv / "pip.conf").write_text("[install]\nno-compile = yes\n\n[list]\nformat = freeze")
    before = contents_of(venv)
    install(*FROM_USUAL_INDEX, "--venv", venv)
    oldflame.json("cache", "--clear")
    torch_wheel(index.folder / "simple/torch", "2.9.0", ("sm_75",))
    index.add("torchaudio", "2.11.0")
    index.add("needy", "1", requires=["torch>=2.8"])
    user = as_user(oldflame)
    pip(venv, "install", "--upgrade", "torch", "numpy", "torchvision", "torchaudio", env=user)
    with pytest.raises(subprocess.CalledProcessError):
        pip(venv, "install", "needy", env=user)
    uv = [UV, "--no-cache", "pip", "install", "--python", venv, "-i", f"{index.url}/simple"]
    output_of(*uv, "--upgrade", "-c", "oldflame-constraints.txt", "torch", "numpy", cwd=venv)
    assert {"torch==2.0.1", "numpy==1.26.4", "torchaudio==2.0.2"} <= set(frozen(venv))
    assert oldflame.json("inspect", venv, *GTX_780)["verdict"] == "runs"

    (venv / ".lock").unlink()  # uv's
    pip(venv, "uninstall", "--yes", "torchvision", "torchaudio")
    oldflame.json("install", "--undo", "--venv", venv)
    assert contents_of(venv) == before
