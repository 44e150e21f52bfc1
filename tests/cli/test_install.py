"""`install`: where it installs, what it asks, and what a failure leaves."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.card import plug_in_card
from support.installing import (
    BASE_PYTHON,
    FROM_USUAL_INDEX,
    REQUEST,
    SITE,
    WITH_PIP_AND_UV,
    frozen,
    make_venv,
    pip,
)
from support.packages import container, contents_of, library, torch_wheel, wheel
from support.program import GTX_780, lacking, output_of
from support.verifying import refused_container

pytestmark = pytest.mark.linux_only
A_GTX_780 = "GeForce GTX 780|3.5|1004|3072"


@WITH_PIP_AND_UV
def test_new_venv_in_an_awkward_folder(oldflame, install, tmp_path):
    venv = tmp_path / "a & b" / "é's $HOME"
    oldflame.env["OLDFLAME_CACHE"] = str(tmp_path / "my cache")
    companions = ["--with", "torchvision,torchaudio"]
    answer = install(*REQUEST, "--venv", venv, "--python", BASE_PYTHON, *companions)
    assert (answer["route"]["kind"], answer["route"]["cuda"]) == ("retarget", "11.7")
    assert answer["verify"]["status"] == "not-run"
    assert output_of(venv / "bin/python", "-m", "pip", "freeze").split() == [
        "numpy==1.26.4",
        "nvidia-cublas-cu11==11.10",
        "torch==2.0.1",
        "torchaudio==2.0.2",
        "torchvision==0.15.2",
    ]
    assert output_of(venv / "bin/python", "-m", "pip", "check") == "No broken requirements found.\n"
    assert oldflame.json("inspect", venv, *GTX_780)["verdict"] == "runs"
    assert not (venv / ".oldflame").exists()


def test_failed_verification_leaves_the_environment_as_it_was(oldflame, install, lived_in):
    oldflame.plug_in(A_GTX_780)
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"mm": "CUBLAS_STATUS_ARCH_MISMATCH"})
    before = contents_of(lived_in)
    message = install("--no-sweep", "--torch", "2.0.1", "--venv", lived_in, status=3)["error"][
        "message"
    ]
    assert "RuntimeError: CUBLAS_STATUS_ARCH_MISMATCH" in message
    assert "Compiling remains" in message
    assert contents_of(lived_in) == before
    assert not list(oldflame.folder.glob("cache/wheels/**/torch*.whl"))


def test_failed_verification_names_the_library_that_the_driver_refused(oldflame, install, index):
    files = {"torch/lib/libtorch_cuda.so": library(container("sm_37"), refused_container())}
    torch_wheel(index.folder / "simple/torch", extra=files)
    plug_in_card(oldflame, "gtx780")
    answer = install("--no-sweep", "--torch", "2.0.1", "--cuda", "11.7", "--venv", "env", status=3)
    _, refused = answer["failed_attempts"][0]["reason"].split("should have loaded:")
    assert "libtorch_cuda.so" in refused


def test_failed_verification_leads_to_the_next_release(oldflame, install, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", "2.0.0")
    oldflame.plug_in(A_GTX_780)
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"2.0.1:mm": "no kernel image is available"})
    answer = install(
        "--no-sweep", "--torch", "2.0", "--cuda", "11.7", "--venv", make_venv(tmp_path / "env")
    )
    (failed,) = answer["failed_attempts"]
    assert (failed["torch"], "no kernel image" in failed["reason"]) == ("2.0.1", True)
    assert (answer["route"]["torch"], answer["verify"]["status"]) == ("2.0.0", "passed")


def test_relabelled_code_is_swept_and_kept_though_some_operators_fail(oldflame, install):
    oldflame.plug_in(A_GTX_780)
    verification = install("--torch", "2.0.1", "--cuda", "11.7", "--venv", "env")["verify"]
    statuses = {check["id"]: check["status"] for check in verification["checks"]}
    assert (statuses["operators"], verification["fitness"]) == ("failed", "partial")


def test_fault_of_the_machine_is_explained_and_ends_the_search(oldflame, install, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", "2.0.0")
    error = "[WinError 1455] The paging file is too small for this operation to complete"
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"import": error})
    request = [*GTX_780, "--torch", "2.0", "--cuda", "11.7"]
    answer = install(*request, "--venv", make_venv(tmp_path / "env"), status=3)
    assert [failed["torch"] for failed in answer["failed_attempts"]] == ["2.0.1"]
    assert len(answer["error"]["message"]) > len(answer["failed_attempts"][0]["reason"])


def test_a_layer_that_fails_twice_ends_the_search(oldflame, install, index, tmp_path):
    for version in ("2.0.0", "1.13.1", "1.13.0"):
        torch_wheel(index.folder / "simple/torch", version)
    oldflame.plug_in(A_GTX_780)
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"mm": "CUBLAS_STATUS_NOT_SUPPORTED"})
    install("--no-sweep", "--cuda", "11.7", "--venv", make_venv(tmp_path / "env"), status=3)
    fetched = [name.split("-")[1] for name, _ in index.downloads if name.startswith("torch-")]
    assert fetched == ["2.0.1", "2.0.0"]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("FAKE_CUDA_FAULT", "999", "999"), ("CUDA_VISIBLE_DEVICES", "-1", "CUDA_VISIBLE_DEVICES")],
)
def test_nothing_is_downloaded_for_a_card_that_cannot_be_used(
    oldflame, install, index, tmp_path, variable, value, cause
):
    oldflame.plug_in(A_GTX_780)
    oldflame.env[variable] = value
    message = install("--venv", "env", status=3)["error"]["message"]
    assert message.startswith("nothing was downloaded") and cause in message
    assert (index.downloads, (tmp_path / "env").exists()) == ([], False)


def test_wheel_without_the_promised_code_is_not_installed(install, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", targets=("sm_50",))
    request = ["--gpu", "k80", "--torch", "2.0.1+cu117", "--python", BASE_PYTHON]
    answer = install(*request, "--venv", "new/env", status=3)
    assert "would not run on the card" in answer["error"]["message"]
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("succeeds", [True, False])
def test_linked_folder_stays_a_link(install, index, tmp_path, succeeds):
    (tmp_path / "big disk").mkdir()
    (tmp_path / "env").symlink_to(tmp_path / "big disk")
    if not succeeds:
        shutil.rmtree(index.folder / "simple/numpy")
    install(
        *FROM_USUAL_INDEX, "--venv", "env", "--python", BASE_PYTHON, status=0 if succeeds else 1
    )
    assert (tmp_path / "env").is_symlink()
    assert bool(os.listdir(tmp_path / "big disk")) == succeeds


def pytorch_downloads(index):
    """The resolver reads the other packages' wheels, as this index offers no metadata apart."""
    return [name for name, _ in index.downloads if name.startswith("torch")]


@pytest.mark.parametrize(("typed", "status"), [("n\n", 1), ("\n", 1), ("", 2)])
def test_shows_the_plan_and_asks_first(oldflame, index, lived_in, typed, status):
    before = contents_of(lived_in)
    run = oldflame("install", *FROM_USUAL_INDEX, "--venv", lived_in, typed=typed)
    said = " ".join(run.err.split())
    assert run.status == status
    assert "This replaces nvidia-cublas-cu12 12.4, torch 2.5.1 and torchvision 0.20.1" in said
    assert "It downloads about 1.6 GB, and takes about 3.2 GB once installed" in said
    assert "Packages: numpy 2.1.0 to 1.26.4" in said
    assert (contents_of(lived_in), pytorch_downloads(index)) == (before, [])


def test_asks_again_before_the_next_candidate(oldflame, index, tmp_path):
    make_venv(tmp_path / "env")
    options = ["--venv", "env", "--torch-index", index.dead_url, "--verbose"]
    run = oldflame("install", *REQUEST, *options, typed="y\nyes\n")
    assert (run.status, run.err.count("Go ahead?")) == (0, 2)
    assert "not proven on a GPU" in " ".join(run.out.split())
    assert "oldflame-constraints.txt" in run.out


def wait_at_the_question(oldflame, *arguments):
    process = oldflame.start("install", *FROM_USUAL_INDEX, "--python", BASE_PYTHON, *arguments)
    seen = ""
    while "Go ahead?" not in seen:
        letter = process.stderr.read(1)
        assert letter, seen
        seen += letter
    return process


def test_what_appears_during_the_question_is_not_touched(oldflame, index, tmp_path):
    process = wait_at_the_question(oldflame, "--venv", "env")
    (tmp_path / "env").mkdir()
    (tmp_path / "env/thesis.txt").write_text("mine")
    _, said = process.communicate("y\n")
    assert (process.returncode, "has changed since the plan was shown" in said) == (1, True)
    assert os.listdir(tmp_path / "env") == ["thesis.txt"]


def test_second_install_with_another_cache_waits_for_the_first(oldflame, index, lived_in):
    before = contents_of(lived_in)
    command = ["install", *FROM_USUAL_INDEX, "--venv", lived_in, "--yes"]
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"import": "hang"})
    first = oldflame.start(*command)
    assert any(line.startswith("Checking") for line in first.stderr)
    del oldflame.env["FAKE_TORCH_FAULTS"]
    oldflame.env["OLDFLAME_CACHE"] += "-of-another-user"
    second = oldflame.start(*command)
    assert second.stderr.readline().startswith("Note: oldflame's tables")
    assert second.stderr.readline() == "Waiting for another oldflame to finish\n"
    time.sleep(0.3)
    assert "torch==2.0.1" in frozen(lived_in)
    first.terminate()
    first.communicate()
    second.communicate()
    assert second.returncode == 0
    oldflame.json("install", "--undo", "--venv", lived_in)
    assert contents_of(lived_in) == before


def test_library_that_another_cuda_overwrote_is_installed_again(install, index, tmp_path):
    name = "nvidia/cudnn/lib/libcudnn.so.8"
    for_11, for_12 = library(container("sm_35")), library(container("sm_50"))
    torch_wheel(index.folder / "simple/torch", requires=["nvidia-cudnn-cu11==8.5"])
    only_as_an_extra = ['nvidia-cudnn-cu12; extra == "cudnn"']
    venv = make_venv(
        tmp_path / "env",
        index.add("nvidia-cudnn-cu11", "8.5", {name: for_11}),
        wheel(tmp_path, "nvidia-cudnn-cu12", "8.9", {name: for_12}),
        wheel(tmp_path, "runtime", "1", {"runtime.py": b""}, only_as_an_extra),
        torch_wheel(tmp_path, "2.2.2", ("sm_50",), ["nvidia-cudnn-cu12"]),
    )
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert (venv / SITE / name).read_bytes() == for_11
    assert frozen(venv) == ["numpy==1.26.4", "nvidia-cudnn-cu11==8.5", "runtime==1", "torch==2.0.1"]


def stripped_python(folder, *left_out):
    stdlib = f"lib/python{sys.version_info[0]}.{sys.version_info[1]}"
    unwanted = ["site-packages", "test", "config-*", "EXTERNALLY-*", "idlelib", *left_out]
    shutil.copytree(
        f"{sys.base_prefix}/{stdlib}", folder / stdlib, ignore=shutil.ignore_patterns(*unwanted)
    )
    (folder / "bin").mkdir()
    return Path(shutil.copy(os.path.realpath(BASE_PYTHON), folder / "bin/python"))


@pytest.mark.parametrize("installer", ["pip"], indirect=True)
def test_applications_python_without_pip(oldflame, install, tmp_path):
    """A Python that is no venv, and has neither pip nor the means to get it."""
    python = stripped_python(tmp_path / "python_embeded", "ensurepip", "venv")
    oldflame.env["PATH"] = os.path.dirname(sys.executable)
    assert install(*FROM_USUAL_INDEX, "--python", python)["python"] == str(python)
    assert oldflame.json("inspect", "python_embeded", *GTX_780)["verdict"] == "runs"


@pytest.mark.parametrize("installer", ["pip"], indirect=True)
def test_python_as_debian_ships_it_gets_pip_from_the_index(oldflame, install, index, tmp_path):
    import ensurepip

    wheels = [Path(ensurepip.__file__).with_name("_bundled"), Path("/usr/share/python-wheels")]
    (index.folder / "simple/pip").mkdir()
    shutil.copy(next(w for f in wheels for w in f.glob("pip-*.whl")), index.folder / "simple/pip")
    python = stripped_python(tmp_path / "debian", "ensurepip")
    oldflame.env |= {"PATH": str(python.parent), "HOME": str(tmp_path)}
    install(*FROM_USUAL_INDEX, "--python", python, "--venv", "env")
    assert "torch==2.0.1" in output_of(tmp_path / "env/bin/pip", "freeze")


@pytest.mark.parametrize("installer", ["pip"], indirect=True)
def test_a_pip_on_disk_that_needs_a_newer_python_is_passed_over(oldflame, install, tmp_path):
    """As Debian 12's is for Python 3.6: it can be imported, and fails once it is run."""
    files = {
        "pip/__init__.py": b"__version__ = '99.0'",
        "pip/__main__.py": b"syntax of a later Python",
        "pip/_internal/__init__.py": b"",
        "pip/_internal/models/__init__.py": b"",
        "pip/_internal/models/index.py": b"class PyPI: simple_url = 'unused'",
    }
    tools = oldflame.folder / f"cache/tools/pip-for-3.{sys.version_info[1]}"
    wheel(tools, "pip", "99.0", files, requires_python=">=3.99")
    python = stripped_python(tmp_path / "old", "ensurepip", "venv")
    oldflame.env["PATH"] = os.path.dirname(sys.executable)
    assert install(*FROM_USUAL_INDEX, "--python", python)["python"] == str(python)


@WITH_PIP_AND_UV
def test_system_python_only_when_allowed(oldflame, install, tmp_path):
    python = stripped_python(tmp_path / "system")
    (tmp_path / "system" / SITE).mkdir()
    (tmp_path / "system" / SITE).with_name("EXTERNALLY-MANAGED").write_text("[externally-managed]")
    refused = install(*FROM_USUAL_INDEX, "--python", python, status=2)["error"]["message"]
    assert "belongs to the system" in refused and "--system" in refused
    install(*FROM_USUAL_INDEX, "--python", python, "--system")
    assert "torch==2.0.1" in frozen(tmp_path / "system")


def test_full_disk_is_found_before_downloading(oldflame, index, tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=50m", "none", small]).returncode:
        pytest.skip("mounting a small disk needs rights that this user lacks")
    try:
        command = ["install", *FROM_USUAL_INDEX, "--venv", small / "env", "--yes"]
        message = oldflame.json(*command, status=3)["error"]["message"]
        assert "has 52 MB free, and about 3.2 GB is needed" in message
        assert (os.listdir(small), pytorch_downloads(index)) == ([], [])
    finally:
        output_of("umount", small)


def test_yes_never_starts_a_build(install, tmp_path):
    answer = install("--gpu", "GTX 680", "--torch", "1.13", "--venv", "env", status=1)
    assert "it must be compiled" in answer["error"]["message"]
    assert not (tmp_path / "env").exists()


def test_conda_forge_is_not_taken_unasked(install, index):
    torch_wheel(index.folder / "whl/cu118/torch", "2.5.1+cu118")
    target = ["--venv", "env", "--python", BASE_PYTHON]
    answer = install(*GTX_780, "--torch", "2.5.1", *target, "--dry-run")
    assert answer["routes"][0]["kind"] == "conda-forge"
    assert answer["route"]["kind"] == "retarget"


def test_dry_run_for_another_system(oldflame, tmp_path):
    machine = ["--gpu", "GTX 780", "--os", "windows", "--python", "3.9"]
    run = oldflame("install", *machine, "--torch-index", "https://mirror.test/whl/", "--dry-run")
    assert run.status == 0
    assert "Download torch==2.3.1+cu118 from https://mirror.test/whl/cu118\n" in run.out
    assert "numpy<2" in run.out
    assert os.listdir(tmp_path) == []


def test_offers_to_fetch_a_python_that_the_route_needs(oldflame, index, tmp_path):
    request = [*GTX_780, "--torch", "1.3.0", "--python", "3.5", "--venv", "env"]
    run = oldflame("install", *request, typed="n\n")
    assert run.status == 1
    assert "Python 3.5" in run.err and "a new environment with a Python of its own" in run.err
    assert not (tmp_path / "env").exists()


def test_wrong_targets(install, tmp_path):
    def message(*arguments):
        return install(*REQUEST, *arguments, status=2)["error"]["message"]

    (tmp_path / "documents").mkdir()
    (tmp_path / "documents/thesis.txt").touch()
    assert "neither an environment nor an empty folder" in message("--venv", "documents")
    assert "say where PyTorch should go" in message()
    assert "nothing can be installed for Windows" in message("--os", "windows", "--venv", "env")
    assert "not 3.6" in message("--venv", make_venv(tmp_path / "env"), "--python", "3.6")
    if not os.path.exists("/usr/bin/python3"):
        lacking("the system has no Python of its own")
    assert "belongs to the system" in message("--python", "/usr/bin/python3")


def test_pip_can_uninstall_what_was_installed(install, tmp_path):
    venv = make_venv(tmp_path / "env")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    pip(venv, "uninstall", "--yes", "torch", "numpy", "nvidia-cublas-cu11")
    assert not [path for path in (venv / SITE).iterdir() if "oldflame" not in path.name]
