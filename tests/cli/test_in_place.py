"""Retargeting an installed environment."""

import itertools
import os
import shutil
import sys
import zipfile

import pytest
from support.packages import container, contents_of, library, record_hash, torch_wheel, wheel
from support.program import GTX_780, PROGRAM, output_of

SITE = "env/lib/python{}.{}/site-packages".format(*sys.version_info)
LIBRARIES = ["scatter/_C.so", "torch/lib/libtorch_cuda.so", "torch/lib/libtorch_python.so"]


@pytest.fixture
def env(tmp_path):
    nvidia = {"torch/lib/libcublas.so.11": library(container("sm_35"), container("sm_37"))}
    extension = wheel(tmp_path, "scatter", "1.0", {"scatter/_C.so": library(container("sm_37"))})
    for path in (torch_wheel(tmp_path, extra=nvidia), extension):
        zipfile.ZipFile(path).extractall(tmp_path / SITE)
    return tmp_path / "env"


def installed(env):
    return {
        name: entry for name, entry in contents_of(env).items() if not name.startswith(".oldflame")
    }


def test_relabels_once_and_undoes_every_byte(oldflame, env, tmp_path):
    cached = tmp_path / "cached.so"
    os.link(tmp_path / SITE / LIBRARIES[1], cached)
    before, cached_before = contents_of(env), cached.read_bytes()
    answer = oldflame.json("retarget", "env")
    assert [file["path"].partition("site-packages/")[2] for file in answer["files"]] == LIBRARIES
    assert oldflame.json("inspect", "env", *GTX_780)["verdict"] == "runs"
    assert cached.read_bytes() == cached_before
    records = "".join(path.read_text() for path in env.rglob("RECORD"))
    for name in LIBRARIES:
        assert f"{name},{record_hash((tmp_path / SITE / name).read_bytes())}," in records

    after = contents_of(env)
    assert oldflame.json("retarget", "env")["files"] == []
    assert contents_of(env) == after
    assert len(oldflame.json("retarget", "env", "--undo")["restored"]) == 3
    assert contents_of(env) == before


def test_an_unknown_extension_is_asked_about_first(oldflame, env, tmp_path):
    (tmp_path / SITE / "torchvision").mkdir()
    (tmp_path / SITE / "torchvision/_C.so").write_bytes(library(container("sm_37")))
    before = contents_of(env)
    refused = oldflame("retarget", "env", typed="n\n")
    assert "the GPU code of scatter will be relabelled" in " ".join(refused.err.split())
    assert (refused.status, contents_of(env)) == (1, before)
    assert oldflame("retarget", "env", "--yes", typed="n\n").status == 0
    assert "scatter" not in oldflame("retarget", "env").err


def test_one_refused_kernel_changes_nothing(oldflame, env, tmp_path):
    (tmp_path / SITE / "zoo.so").write_bytes(library(container("sm_37", name="DeviceSpmvKernel")))
    before = contents_of(env)
    assert "zoo.so" in oldflame.json("retarget", "env", status=1)["error"]["message"]
    assert contents_of(env) == before


def test_undo_leaves_what_was_installed_since(oldflame, env, tmp_path):
    oldflame.json("retarget", "env")
    (tmp_path / SITE / LIBRARIES[0]).write_bytes(b"a newer version")
    assert len(oldflame.json("retarget", "env", "--undo")["restored"]) == 2
    assert (tmp_path / SITE / LIBRARIES[0]).read_bytes() == b"a newer version"


@pytest.mark.linux_only
def test_links_stay_within_and_never_lead_the_change_outside(oldflame, env, tmp_path):
    inside, outside = (tmp_path / SITE / name for name in LIBRARIES[:2])
    (env / "bin").mkdir()
    (env / "bin/_C.so").symlink_to(inside)
    cached = outside.rename(tmp_path / "cached.so")
    outside.symlink_to(cached)
    before, originals = contents_of(env), [inside.read_bytes(), cached.read_bytes()]
    oldflame.json("retarget", "env")
    assert (env / "bin/_C.so").read_bytes() == inside.read_bytes() != originals[0]
    assert outside.read_bytes() != cached.read_bytes() == originals[1]
    oldflame.json("retarget", "env", "--undo")
    assert contents_of(env) == before


@pytest.mark.linux_only
@pytest.mark.skipif(not shutil.which("strace"), reason="strace places the Ctrl-C")
@pytest.mark.parametrize("options", [[], ["--undo"]], ids=["doing", "undoing"])
def test_ctrl_c_at_each_rename_is_done_whole_or_not_at_all(oldflame, env, tmp_path, options):
    old = installed(env)
    oldflame.json("retarget", "env")
    new = installed(env)
    if not options:
        oldflame.json("retarget", "env", "--undo")
    start = shutil.copytree(env, tmp_path / "start")
    for call in range(1, 9):
        shutil.rmtree(env)
        shutil.copytree(start, env)
        inject = f"inject=rename:signal=INT:when={call}"
        oldflame.command = ["strace", "-o", os.devnull, "-e", "rename", "-e", inject, PROGRAM]
        status = oldflame("retarget", "env", *options).status
        wanted, unchanged = (old, new) if options else (new, old)
        assert (status, installed(env)) in [(0, wanted), (3, unchanged)]


@pytest.mark.linux_only
def test_pip_can_still_uninstall(oldflame, env, tmp_path):
    output_of(sys.executable, "-m", "venv", "--without-pip", env)
    oldflame.json("retarget", "env")
    output_of(
        sys.executable,
        "-m",
        "pip",
        "--python",
        env / "bin/python",
        "uninstall",
        "--yes",
        "torch",
        "scatter",
    )
    assert not list((tmp_path / SITE).iterdir())


@pytest.mark.linux_only
@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("options", [[], ["--undo"]], ids=["doing", "undoing"])
def test_stopped_at_each_change_of_a_file(oldflame, env, tmp_path, fault, options):
    old = installed(env)
    shutil.copytree(env, tmp_path / "old")
    oldflame.json("retarget", "env")
    new = installed(env)
    start = shutil.copytree(env, tmp_path / "new") if options else tmp_path / "old"
    healthy = dict(oldflame.env)
    for call in itertools.count(1):
        shutil.rmtree(env)
        shutil.copytree(start, env)
        oldflame.env |= {
            "LD_PRELOAD": str(PROGRAM.parent / "tests/faults.so"),
            "FAULT": fault,
            "FAULT_AT": str(call),
        }
        run = oldflame("retarget", "env", *options)
        oldflame.env = dict(healthy)
        if run.status == 0:
            break
        assert run.status == (-9 if fault == "kill" else 3), run.err
        for name, entry in installed(env).items():
            assert name.endswith("RECORD") or entry in (old[name], new[name])
        oldflame.json("retarget", "env", *options)
        assert installed(env) == (old if options else new)
        oldflame.json("retarget", "env", "--undo")
        assert contents_of(env) == old
    assert call > 5
