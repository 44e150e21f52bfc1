"""The cache among the user's own files, the history of an environment, and true sizes."""

import os

import pytest
from support.installing import FROM_USUAL_INDEX, SITE, WITH_PIP_AND_UV, make_venv
from support.packages import contents_of
from support.program import GTX_780

# In each part's folder, what a user may well have there.
OWN_FILES = [
    "notes.txt",
    "downloads/thesis.pdf",
    "tools/backup.sh",
    "logs/run1.txt",
    "tmp/2024-01/taxes.txt",
    "wheels/torch-2.0.1+cu118-cp311-cp311-win_amd64.whl",
    "build/202401/main.o",
    "toolchain/gcc/bin/gcc",
    "lowered/notes.txt",
    "conda/envs/work/python",
    "uv/python/bin/python",
    "pip/pip.conf",
    "ccache/0/stats",
]


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("12345")


def files_in(folder):
    """Those that hold anything."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


@pytest.mark.linux_only
@WITH_PIP_AND_UV
def test_clears_its_own_and_not_what_the_user_put_there_later(oldflame, install, tmp_path):
    cache = tmp_path / "cache"
    venv = make_venv(tmp_path / "env")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    made = sum(
        path.lstat().st_size for path in cache.rglob("*") if path.is_symlink() or path.is_file()
    )
    assert not [path for path in venv.rglob("*.py") if path.stat().st_nlink > 1]
    put(cache, OWN_FILES)
    assert oldflame.json("cache")["bytes"] == made
    cleared = oldflame.json("cache", "--clear", "--all")
    assert (cleared["freed"], cleared["bytes"], cleared["folder"]) == (made, 0, str(cache))
    assert files_in(cache) == sorted(OWN_FILES)
    assert oldflame.json("inspect", venv, *GTX_780)["verdict"] == "runs"


@pytest.mark.linux_only
def test_keeps_out_of_a_folder_that_has_the_users_files(oldflame, install, tmp_path):
    """Even those that bear the very names of oldflame's."""
    disk = tmp_path / "cache"
    own = [*OWN_FILES, "logs/install.log", "tools/uv", "uv/archive-v0/a", "pip/http/a"]
    put(disk, own)
    before = contents_of(disk)
    install(*FROM_USUAL_INDEX, "--venv", make_venv(tmp_path / "env"))
    assert oldflame.json("cache", "--clear", "--all")["folder"] == str(disk / "oldflame-cache")
    assert before.items() <= contents_of(disk).items()
    assert files_in(disk) == sorted(own)


def test_cache_without_a_mark_is_cleared_in_two_steps(oldflame, tmp_path):
    cache = tmp_path / "cache"
    downloaded = ["wheels/torch-2.0.1-cu118-cp311-win_amd64/torch.whl", "tmp/4242-1/killed"]
    work = ["build/0a1b2c/left-out.txt", "lowered/v1/a.entry", "toolchain/cuda-0a1b2c/nvcc"]
    downloaded += ["wheels/extensions-2.0.1-0a1b2c3d/a.whl", "wheels/given-0123456789abcdef/a.whl"]
    work += ["build/0a1b2c3d/PKG-INFO"]
    put(cache, [*downloaded, *work, "notes.txt"])
    (cache / "tmp/4242-1.lock").touch()
    assert oldflame.json("cache", "--clear")["freed"] == 20
    assert files_in(cache) == sorted([*work, "notes.txt"])
    assert oldflame.json("cache", "--clear", "--all")["freed"] == 20
    assert files_in(cache) == ["notes.txt"]


def test_file_with_several_names_counts_once_and_is_not_called_freed(oldflame, tmp_path):
    folder = tmp_path / "cache/wheels/torch-2.0.1-cu118-cp311-win_amd64"
    put(folder, ["twice", "in use"])
    os.link(folder / "twice", folder / "again")
    os.link(folder / "in use", tmp_path / "an environment's")
    assert oldflame.json("cache")["bytes"] == 10
    assert oldflame.json("cache", "--clear")["freed"] == 5


@pytest.mark.linux_only
def test_history_is_shown_and_freed(oldflame, install, lived_in, tmp_path):
    os.link(lived_in / SITE / "numpy/__init__.py", tmp_path / "in uv's cache")
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    repaired = contents_of(lived_in)
    kept = sum(path.stat().st_size for path in lived_in.glob(".oldflame/**/*") if path.is_file())
    history = oldflame.json("history", lived_in)
    (change,) = history["changes"]
    assert history["bytes"] == change["bytes"] == kept
    assert [tuple(package.values()) for package in change["packages"]] == [
        ("numpy", "2.1.0", "1.26.4"),
        ("nvidia-cublas-cu11", None, "11.10"),
        ("nvidia-cublas-cu12", "12.4", None),
        ("torch", "2.5.1", "2.0.1"),
        ("torchvision", "0.20.1", "0.15.2"),
    ]
    assert f"oldflame history --free '{lived_in}'" in oldflame("history", lived_in).out

    oldflame.json("cache", "--clear", "--all")
    assert oldflame("history", lived_in, "--free").status == 2
    assert oldflame("history", lived_in, "--free", typed="n\n").status == 1
    assert contents_of(lived_in) == repaired
    freed = oldflame.json("history", lived_in, "--free", "--yes")["freed"]
    assert freed == kept - len("# 2.1.0")
    assert contents_of(lived_in) == {
        name: held for name, held in repaired.items() if not name.startswith(".oldflame")
    }
    assert oldflame.json("history", lived_in)["changes"] == []
