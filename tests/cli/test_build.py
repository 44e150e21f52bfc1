"""The whole pipeline, with the real nvcc 11.8, GCC, CMake, Ninja and git on a miniature project."""

import hashlib
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from support.building import CUDNN
from support.downloads import use_downloads
from support.linking import compile_library
from support.miniature import (
    commit_and_tag,
    make_toolkit,
    make_tree,
    runs_in,
    write_files,
)
from support.packages import container, contents_of, cuda_tool
from support.program import GTX_780, output_of

pytestmark = pytest.mark.linux_only

TAG = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)


@pytest.fixture
def upstream(tmp_path):
    write_files(tmp_path / "upstream/part", {"README": "a submodule"})
    part = commit_and_tag(tmp_path / "upstream/part", "v1")
    commit_and_tag(make_tree(tmp_path / "upstream/pytorch.git"), "v1.13.1", part)
    commit_and_tag(make_tree(tmp_path / "upstream/vision.git", "torchvision"), "v0.14.1")


def test_from_a_tag_to_wheels_for_the_card(oldflame, arguments, upstream, tmp_path):
    make_tree(tmp_path / "scatter", "scatter")
    answer = oldflame.json(
        *arguments, "--with", "torchvision", "--extension", "scatter", "--output", "out put"
    )
    assert [os.path.basename(wheel) for wheel in answer["wheels"]] == [
        f"torch-1.13.1+cu118-{TAG}.whl",
        f"torchvision-0.14.1+cu118-{TAG}.whl",
        f"scatter-1.0-{TAG}.whl",
    ]
    library = zipfile.ZipFile(answer["wheels"][0]).extract("torch/lib/libtorch_cuda.so", tmp_path)
    assert output_of(cuda_tool("cuobjdump"), "-lelf", library).count("sm_35") == 1

    (source,) = tmp_path.glob("cache/build/*/torch")
    assert (source / "third_party/part/README").exists()
    assert (source / ".git/shallow").exists()
    (run,) = runs_in(source)
    wanted = {
        "TORCH_CUDA_ARCH_LIST": "3.5",
        "BUILD_TEST": "0",
        "USE_DISTRIBUTED": "0",
        "DEBUG": "0",
    }
    assert wanted.items() <= run["env"].items()
    assert output_of(run["env"]["CUDAHOSTCXX"], "-dumpversion") == "11\n"
    manifest = oldflame.json("inspect", answer["wheels"][0])["manifests"][0]["manifest"]
    assert (manifest["code"], manifest["build"]["tag"]) == (["sm_35"], "v1.13.1")
    assert "cache_miss\t0" not in output_of("ccache", "--print-stats", env=oldflame.env)


def test_install_takes_a_build_that_is_asked_for(oldflame, arguments, upstream):
    answer = oldflame.json(
        "install", *arguments[1:], "--cuda", "11.8", "--route", "build", "--venv", "env", "--yes"
    )
    assert (answer["route"]["kind"], answer["installed"]) == ("build", True)
    assert oldflame.json("inspect", "env", *GTX_780)["verdict"] == "runs"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_goes_on_where_it_was_stopped_and_admits_one_at_a_time(oldflame, arguments, tree, stop):
    # The compiler waits at this file until something is written to the pipe.
    os.mkfifo(tree / "pipe")
    (tree / "later.cpp").write_text('#include "pipe"\n')
    arguments += ["--source", tree, "--jobs", "2", "--no-compiler-cache"]
    process = oldflame.start(*arguments)
    objects = [
        tree / f"build/CMakeFiles/kernels.dir/{name}.o" for name in ("host.cpp", "kernel.cu")
    ]
    log = tree / "build/.ninja_log"
    while not (log.exists() and all(path.name in log.read_text() for path in objects)):
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)
    assert (
        "another oldflame is working on this build"
        in oldflame.json(*arguments, status=3)["error"]["message"]
    )
    process.send_signal(stop)
    process.communicate()
    for _ in range(100):  # until no compiler is left waiting at it
        if subprocess.run(["pgrep", "-f", str(tree / "later.cpp")]).returncode == 1:
            break
        time.sleep(0.1)
    else:
        pytest.fail("a compiler outlived the build")

    made = [path.stat().st_mtime_ns for path in objects]
    (tree / "later.cpp").write_text("")
    assert len(oldflame.json(*arguments)["wheels"]) == 1
    assert [path.stat().st_mtime_ns for path in objects] == made


def test_other_settings_reach_cmake_and_develop_makes_no_wheel(oldflame, arguments, tree, tmp_path):
    oldflame.json(*arguments, "--source", tree)
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    options = [
        "--source",
        tree,
        "--develop",
        "--gpu",
        "5.0",
        "--enable",
        "tests",
        "--set",
        "USE_OPENMP=0",
        "--debug",
    ]
    assert oldflame.json(*arguments[:-1], "env", *options)["wheels"] == []
    run = runs_in(tree)[-1]
    assert (run["arguments"], run["env"]["USE_OPENMP"], run["env"]["DEBUG"]) == (
        ["develop"],
        "0",
        "1",
    )
    assert "BUILD_TEST" not in run["env"]
    assert oldflame.json("inspect", tree / "torch")["files"][0]["code"] == {"sm_35": 1, "sm_50": 1}


def test_each_way_of_failing(oldflame, arguments, tree):
    def message(fault, status=3):
        oldflame.env["MINIATURE_FAULT"] = fault
        return (
            oldflame.json(*arguments, "--source", tree, "--jobs", "8", status=status)
            .get("error", {})
            .get("message")
        )

    assert "CMake could not use CUDA" in message("no-cuda")
    assert "Even one compiler ran out of memory" in message("memory 0")
    assert [run["env"]["MAX_JOBS"] for run in runs_in(tree)[1:]] == ["8", "4", "2", "1"]
    assert "would not run on the card" in message("wrong-card")
    (tree / "build/CMakeCache.txt").unlink()
    assert message("memory 4", status=0) is None
    (tree / "kernel.cu").write_text("__global__ void broken() { undefined_thing(); }")
    assert 'kernel.cu(1): error: identifier "undefined_thing" is undefined' in message("")
    (tree / "kernel.cu").write_text("#error PyTorch requires CUDA 12.0 or above")
    assert "The CUDA toolkit is too old for this PyTorch's source." in message("")


def test_preflight_gives_every_reason_at_once(oldflame, arguments, tree, tmp_path):
    write_files(tmp_path / "cudnn", {"include/cudnn_version.h": CUDNN.format(9)})
    (tree / "torch/utils/cpp_extension.py").write_text("rewritten")
    before = contents_of(tree)
    options = [
        "--source",
        tree,
        "--cudnn",
        "cudnn",
        "--compiler",
        "g++-11",
        "--extension",
        "absent",
    ]
    answer = oldflame.json(
        "build",
        "--gpu",
        "3.0",
        "--torch",
        "1.13.1",
        "--python",
        "3.7",
        "--cuda-home",
        "none",
        *options,
        status=1,
    )
    starts = [
        "CUDA 10.2 was not found in",
        "No cuDNN that serves this card",
        "PyTorch 1.13.1 and CUDA 10.2.89 need GCC <9,>=5, and there is only 11",
        "The fix extensions-for-3.0 does not apply",
        "The extension",
    ]
    problems = [
        problem for problem in answer["problems"] if not problem.startswith("No 64-bit Python")
    ]
    assert [
        problem[: len(start)] for problem, start in zip(problems, starts, strict=True)
    ] == starts
    assert contents_of(tree) == before


def test_toolkit_that_cannot_compile_stops_it_before_the_source(oldflame, arguments, tmp_path):
    broken = make_toolkit(tmp_path / "broken")
    (broken / "include/cuda_runtime.h").write_text("#error damaged")
    message = oldflame.json(*arguments, "--cuda-home", broken, "--no-cudnn", status=3)["error"][
        "message"
    ]
    assert message.startswith("a trial kernel does not compile")
    assert "cuda_runtime.h" in message


def test_the_build_gets_what_env_prints_and_is_named_as_the_dry_run_says(
    oldflame, arguments, tree, tmp_path
):
    arguments += ["--source", tree, "--jobs", "2"]
    promised = oldflame.json(*arguments, "--dry-run")["wheel"]
    (tmp_path / "env.sh").write_text(oldflame("env", *arguments[1:]).out)
    (wheel,) = oldflame.json(*arguments)["wheels"]
    assert os.path.basename(wheel) == promised
    printed = output_of("sh", "-c", ". ./env.sh; /usr/bin/env", cwd=tmp_path, env={})
    by_hand = dict(line.split("=", 1) for line in printed.splitlines())
    got = runs_in(tree)[0]["env"]
    assert len(by_hand) > 15
    assert {name for name in by_hand if by_hand[name] != got.get(name)} <= {"PATH", "PWD"}


def test_stops_when_cmake_finds_other_parts(oldflame, arguments, tree, toolkit, tmp_path):
    """The lines are those that PyTorch 1.13.1 and 2.6.0 print."""
    write_files(tmp_path / "mkl", {"include/mkl.h": ""})
    arguments += ["--source", tree, "--mkl", "mkl"]
    oldflame.env["MINIATURE_FAULT"] = "wait"
    for line, complaint in {
        "-- Caffe2: CUDA detected: 11.2": "another CUDA (11.2)",
        "-- PyTorch: CUDA nvcc is: /usr/bin/nvcc": "another CUDA (/usr/bin/nvcc)",
        "-- Found cuDNN: v8.9.7  (include: /a, library: /a/libcudnn.so)": "another cuDNN (8.9.7)",
        "-- Found CUDNN: /usr/lib/libcudnn.so  ": "another cuDNN (/usr/lib/libcudnn.so)",
        "  Cannot find cuDNN library.  Turning the option off": "add --no-cudnn",
        "--     BLAS                : open": "could not use the MKL in",
    }.items():
        oldflame.env["MINIATURE_SAYS"] = line
        assert complaint in oldflame.json(*arguments, status=3)["error"]["message"]
    oldflame.env["MINIATURE_FAULT"] = ""
    oldflame.env["MINIATURE_SAYS"] += f"\n-- PyTorch: CUDA nvcc is: {toolkit}/bin/nvcc"
    oldflame.env["MINIATURE_SAYS"] += "\n--     cuDNN version       : 8.7.0"
    run = oldflame(*arguments, "--set", "BLAS=OpenBLAS")
    assert run.status == 0, run.err
    assert "CMake found the CUDA and cuDNN that were chosen" in run.err


def test_library_that_bundling_would_miss_stops_it_before_compiling(
    oldflame, arguments, tree, tmp_path
):
    write_files(tmp_path / "cudnn", {"include/cudnn_version.h": CUDNN.format(7)})
    compile_library(tmp_path / "cudnn/lib/libcudnn.so.8", "convolve")
    arguments += ["--source", tree, "--cudnn", "cudnn"]
    message = oldflame.json(*arguments, status=3)["error"]["message"]
    assert "libcudnn_ops_infer.so.8, needed by libcudnn.so.8" in message
    compile_library(tmp_path / "cudnn/lib/libcudnn.so.8", "convolve", code=container("sm_50"))
    assert "libcudnn.so.*, needed by" in oldflame.json(*arguments, status=3)["error"]["message"]
    assert not (tree / "runs.jsonl").exists()


def test_unreliable_nvcc_is_tried_again_while_the_build_gets_further(oldflame, arguments, tree):
    """Each number is the work that Ninja has left when nvcc fails."""

    def tries(fault, status):
        (tree / "runs.jsonl").unlink(missing_ok=True)
        oldflame.env["MINIATURE_FAULT"] = fault
        oldflame.json(*arguments, "--source", tree, status=status)
        return len(runs_in(tree))

    assert tries("nvcc 90", 3) == 1
    oldflame.use_data({"building.toml": 'retries = [{ evidence = "inferred", source = "a test" }]'})
    assert tries("nvcc 90 90 90 90", 3) == 3
    assert tries("nvcc 90 90 50 50 10", 0) == 6


def test_goes_on_in_the_folder_that_the_first_release_left(oldflame, arguments, upstream, tmp_path):
    identity = "1.13.1+cu118 3.5 {}.{} false".format(*sys.version_info)
    work = tmp_path / "cache/build" / hashlib.sha256(identity.encode()).hexdigest()[:6]
    make_tree(work / "torch")
    write_files(work, {"torch/.git/oldflame-complete": "v1.13.1", "left-out.txt": "mkl\n"})
    write_files(work, {"settings.txt": "format 1\n", "build.log": "earlier"})
    use_downloads(oldflame, {"part": "mkl", "url": "http://127.0.0.1:9/mkl.tgz"})
    run = oldflame(*arguments, "--cuda", "11.8")
    assert run.status == 0, run.err
    assert "Fetch" not in run.err
    assert (len(runs_in(work / "torch")), (work / "build.1.log").read_text()) == (1, "earlier")


def test_keeps_the_users_files_and_secrets(oldflame, arguments, tree, tmp_path):
    arguments += ["--source", tree, "--set", "STORE_TOKEN=hush"]
    downloaded = tmp_path / f"torch-1.13.1+cu118-{TAG}.whl"
    downloaded.write_text("mine")
    assert "is not oldflame's" in oldflame.json(*arguments, status=2)["error"]["message"]
    assert downloaded.read_text() == "mine"
    write_files(tree, {"build/CMakeCache.txt": "mine"})
    oldflame.env["MINIATURE_SAYS"] = "the token is hush"
    log = Path(oldflame.json(*arguments, "--output", "out")["log"])
    assert (tree / "build/CMakeCache.before-oldflame.txt").read_text() == "mine"
    assert "the token is ****" in log.read_text()
    assert "hush" not in log.with_name("settings.txt").read_text()
