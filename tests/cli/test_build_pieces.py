"""A build that stops, and goes on from its packed state."""

import shutil
import zipfile
from pathlib import Path

import pytest
from support.miniature import make_tree, write_files

pytestmark = pytest.mark.linux_only


@pytest.mark.parametrize("minutes", ["0", "-1", "soon", "1e3", ""])
def test_minutes_must_be_a_number(oldflame, minutes):
    run = oldflame("build", "--gpu", "3.5", "--dry-run", f"--stop-after={minutes}")
    assert run.status == 2
    assert "--stop-after" in run.err


def test_goes_on_on_an_empty_machine_and_replaces_nothing_of_the_users(
    oldflame, arguments, tree, tmp_path
):
    arguments += ["--source", tree, "--no-compiler-cache", "--output", "out"]
    oldflame.json(*arguments)
    shutil.rmtree(tmp_path / "out")
    objects = list(tree.glob("build/CMakeFiles/kernels.dir/*.o"))
    made = [path.stat().st_mtime_ns for path in objects]
    (tree / "link").symlink_to("kernel.cu")
    write_files(tree, {"notes.txt": "old"})
    answer = oldflame.json(*arguments, "--stop-after", "0,001")
    assert (answer["finished"], answer["wheels"], len(objects)) == (False, [], 2)
    state = Path(answer["state"])
    assert "oldflame-state.json" in zipfile.ZipFile(state).namelist()

    shutil.rmtree(tmp_path / "cache")
    shutil.rmtree(tree)
    moved = [make_tree(tmp_path / "moved") if word == tree else word for word in arguments]
    assert f"was compiled in {tree}" in oldflame.json(*moved, status=2)["error"]["message"]
    write_files(make_tree(tree), {"notes.txt": "new"})
    answer = oldflame.json(*arguments)
    assert (answer["finished"], len(answer["wheels"]), state.exists()) == (True, 1, False)
    assert [path.stat().st_mtime_ns for path in objects] == made
    assert (tree / "notes.txt").read_text() == "new"
    assert (tree / "link").resolve() == tree / "kernel.cu"

    state.write_text("mine")
    assert "Move it away" in oldflame.json(*arguments, status=2)["error"]["message"]
    assert state.read_text() == "mine"


def test_hosted_builds_are_the_list_or_the_described_one(oldflame):
    builds = oldflame.json("build", "--hosted")["builds"]
    assert [build["os"] for build in builds] == ["linux", "windows"] * 3
    assert "--gpu 5.0 --gpu 6.0 --gpu 7.0" in builds[0]["options"]
    for build in builds:
        wheel = oldflame.json("build", "--dry-run", *build["options"].split())["wheel"]
        assert build["name"].startswith(wheel.split("-cp")[0].replace("+", "-"))
    notebook = ["--gpu", "GTX 660M", "--os", "windows"]
    (own,) = oldflame.json("build", "--hosted", *notebook)["builds"]
    assert "--cuda 10.1" in own["options"]
    assert oldflame.json("build", "--hosted", *notebook, "--torch", "2.0", status=1)["blockers"]
    routes = oldflame.json("plan", *notebook)["routes"]
    assert all(("workflow" in str(r["caveats"])) == ("build" in r["kind"]) for r in routes)
