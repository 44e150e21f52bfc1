"""One wheel of PyTorch, from a forum's link or the Downloads folder."""

import sys

import pytest
from support.installing import frozen
from support.packages import contents_of, torch_wheel
from support.program import GTX_780

pytestmark = pytest.mark.linux_only
TAG = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)


def shared(folder, *targets):
    return torch_wheel(folder, "2.0.1+cu118", targets, tag=TAG)


def test_download_that_a_browser_renamed_is_relabelled(oldflame, install, index, tmp_path):
    path = shared(tmp_path / "Downloads", "sm_37")
    path = path.rename(path.with_name(path.stem + " (1).whl"))
    before = contents_of(path.parent)
    answer = install(path, *GTX_780, "--venv", "env")
    assert (answer["route"]["kind"], answer["route"]["torch"]) == ("index", "2.0.1")
    assert "torch==2.0.1+cu118" in frozen(tmp_path / "env")
    assert oldflame.json("inspect", "env", *GTX_780)["verdict"] == "runs"
    assert not [name for name, _ in index.downloads if name.startswith("torch-")]
    assert contents_of(path.parent) == before


def test_link_is_planned_for_as_it_is(install, index):
    name = shared(index.folder / "forum", "sm_35").name.replace("+", "%2B")
    route = install(f"{index.url}/forum/{name}", *GTX_780, "--dry-run")["route"]
    assert (route["kind"], route["torch"], route["evidence"]) == ("index", "2.0.1", "measured")


def test_no_other_pytorch_is_taken_for_one_that_cannot_serve(install, tmp_path):
    answer = install(shared(tmp_path, "sm_75"), *GTX_780, "--venv", "env", status=1)
    assert not answer["installed"]
    assert not (tmp_path / "env").exists()


def test_cut_download_is_named(install, tmp_path):
    path = shared(tmp_path, "sm_35")
    path.write_bytes(path.read_bytes()[:300])
    message = install(path, *GTX_780, "--venv", "env", status=2)["error"]["message"]
    assert message.startswith(f"{path.name} cannot be used")
