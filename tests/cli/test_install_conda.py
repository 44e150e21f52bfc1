"""The conda-forge route, with the real micromamba and a miniature channel in a folder."""

import json
import shutil
import sys
import zipfile

import pytest
from support.downloads import sha256, tar
from support.installing import SITE, frozen, make_venv
from support.packages import container, contents_of, library, torch_wheel, wheel
from support.program import GTX_780, lacking, output_of

pytestmark = pytest.mark.linux_only
PYTHON = "{}.{}.0".format(*sys.version_info)


def publish(folder, name, version, build, files, depends=()):
    """Writes a package, and returns its row of repodata.json."""
    index = {"name": name, "version": version, "build": build, "depends": list(depends)}
    index |= {"subdir": "linux-64", "build_number": int(build[-1])}
    paths = [
        {"_path": path, "path_type": "hardlink", "sha256": sha256(data), "size_in_bytes": len(data)}
        for path, data in files.items()
    ]
    info = {
        "info/index.json": json.dumps(index).encode(),
        "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}).encode(),
    }
    packed = tar(info | files, "bz2")
    file_name = f"{name}-{version}-{build}.tar.bz2"
    (folder / file_name).write_bytes(packed)
    return {file_name: index | {"sha256": sha256(packed), "size": len(packed), "fn": file_name}}


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return {f"{SITE}/{name}": archive.read(name) for name in archive.namelist()}


@pytest.fixture
def conda_environment(oldflame, tmp_path):
    if not shutil.which("micromamba"):
        lacking("micromamba is not installed")
    folder = tmp_path / "a/mirror/far/down/conda-forge/linux-64"
    folder.mkdir(parents=True)
    torch = unpacked(torch_wheel(tmp_path, "2.5.1", ("sm_35",)))
    numpy = unpacked(wheel(tmp_path, "numpy", "2.0.0", {"numpy/__init__.py": b""}))
    python = publish(folder, "python", PYTHON, "0", {})
    packages = python | publish(folder, "pytorch", "2.5.1", "cuda118_0", torch)
    packages |= publish(folder, "pip", "25", "0", {})  # micromamba asks for it beside Python
    packages |= publish(folder, "numpy", "2.0.0", "0", numpy)
    packages |= publish(folder, "cudnn", "8.0.0", "0", {"lib/libcudnn.txt": b"conda-forge's"})
    later_build = unpacked(torch_wheel(tmp_path / "later", "2.5.1", ("sm_50",)))
    packages |= publish(folder, "pytorch", "2.5.1", "cuda126_1", later_build)
    packages |= publish(folder, "editor", "1", "0", {"share/editor.txt": b"1"}, ["numpy >=2"])
    kernels = {f"{SITE}/faiss/_kernels.so": library(container("sm_75"))}
    packages |= publish(folder, "faiss", "1.8", "0", kernels)
    (folder / "repodata.json").write_text(json.dumps({"packages": packages}))
    folder.with_name("noarch").mkdir()
    (folder.with_name("noarch") / "repodata.json").write_text('{"packages": {}}')
    oldflame.env |= {"CONDA_CHANNEL_ALIAS": folder.parents[1].as_uri(), "HOME": str(tmp_path)}
    oldflame.env["MAMBA_CHANNEL_ALIAS"] = oldflame.env["CONDA_CHANNEL_ALIAS"]

    prefix = make_venv(tmp_path / "env", torch_wheel(tmp_path / "old", "2.5.1+cu124", ("sm_50",)))
    (prefix / "conda-meta").mkdir()
    (prefix / "conda-meta/history").write_text("# the user's own\n")
    (record,) = python.values()
    record |= {"files": [], "channel": "conda-forge", "url": (folder / record["fn"]).as_uri()}
    (prefix / f"conda-meta/python-{PYTHON}-0.json").write_text(json.dumps(record))
    (prefix / "lib/libcudnn.txt").write_text("the user's own")
    return prefix


def conda(oldflame, verb, prefix, *arguments):
    own = {
        "CONDA_PKGS_DIRS": str(oldflame.folder / "pkgs"),
        "MAMBA_ROOT_PREFIX": str(oldflame.folder),
    }
    channel = ["--override-channels", "-c", "conda-forge"]
    output_of("micromamba", verb, "-y", "-p", prefix, *channel, *arguments, env=oldflame.env | own)


def test_conda_goes_on_working_and_an_undo_keeps_its_work(oldflame, install, conda_environment):
    prefix = conda_environment
    install(*GTX_780, "--torch", "2.5.1", "--venv", prefix)
    assert not [path for path in prefix.glob(f"{SITE}/**/*.py") if path.stat().st_nlink > 1]
    pinned = prefix / "conda-meta/pinned"
    pinned.write_text(pinned.read_text() + "pytorch=2.5.1\n")
    conda(oldflame, "update", prefix, "--all")
    assert (prefix / "conda-meta/pytorch-2.5.1-cuda118_0.json").exists()
    conda(oldflame, "install", prefix, "editor")
    assert oldflame.json("install", "--undo", "--venv", prefix)["kept"] == ["numpy"]
    history = (prefix / "conda-meta/history").read_text()
    assert ("editor" in history, "cuda118" in history) == (True, False)
    assert pinned.read_text() == "pytorch=2.5.1\n"
    assert frozen(prefix) == ["numpy==2.0.0", "torch==2.5.1+cu124"]


def test_doctor_judges_a_package_that_only_conda_lists(oldflame, conda_environment):
    conda(oldflame, "install", conda_environment, "faiss")
    assert "faiss" in oldflame("doctor", "--venv", conda_environment, "--gpu", "GTX 960").out


def test_into_an_environment_and_out_again(oldflame, install, conda_environment):
    (conda_environment / SITE / "numpy").mkdir()
    (conda_environment / SITE / "numpy/__init__.py").write_text("the user's own")
    before = contents_of(conda_environment)
    answer = install(*GTX_780, "--torch", "2.5.1", "--venv", conda_environment)
    assert answer["route"]["kind"] == "conda-forge"
    assert frozen(conda_environment) == ["numpy==2.0.0", "torch==2.5.1"]
    oldflame.json("install", "--undo", "--venv", conda_environment)
    assert contents_of(conda_environment) == before


def test_what_conda_prints_goes_to_the_log(oldflame, install, conda_environment):
    request = [*GTX_780, "--torch", "2.5.1", "--route", "conda-forge"]
    run = oldflame("install", *request, "--venv", conda_environment, "--yes")
    assert run.status == 0, run.err
    assert "cuda118_0" not in run.out + run.err
    assert "cuda118_0" in (oldflame.folder / "cache/logs/install.log").read_text()


def test_failed_verification_takes_conda_back(oldflame, install, conda_environment):
    before = contents_of(conda_environment)
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"import": "undefined symbol"})
    request = [*GTX_780, "--torch", "2.5.1", "--route", "conda-forge"]
    answer = install(*request, "--venv", conda_environment, status=3)
    assert "undefined symbol" in answer["error"]["message"]
    assert contents_of(conda_environment) == before
