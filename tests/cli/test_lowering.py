"""`retarget --to 3.0` on miniature libraries, with real compilers behind the fakes."""

import json
import os
import signal
import time
import zipfile

import pefile
import pytest
from support.card import plug_in_card
from support.lowering import (
    FUSER,
    Relay,
    architectures,
    compiler,
    fake,
    lowerable_torch,
    module,
    picked_for_3_0,
    plug_in_3_0,
)
from support.packages import check_record, container, contents_of, dll, library, wheel
from support.program import ON_WINDOWS, ROOT

LOWER = ["--to", "3.0"]
FAKE = [*LOWER, "--ptx-compiler", fake("ptx_compiler")]
CUDA = "torch/lib/libtorch_cuda.so"
SHIFT = "shf.l.wrap.b32 %r1, %r1, %r1, %r1;"
SITE = "env/lib/python3.9/site-packages"


@pytest.fixture
def relay(oldflame):
    relay = Relay(oldflame, 418)
    yield relay
    relay.close()


def picked_from(path, member, folder):
    return picked_for_3_0(zipfile.ZipFile(path).extract(member, folder))


def test_lowers_a_wheel_and_mends_its_text(oldflame, relay, tmp_path):
    modules = module(), module("raw", ptx=50, cubins=(50,), compressed=False), container("sm_37")
    original = lowerable_torch(tmp_path, *modules)
    answer = oldflame.json("retarget", original.name, *FAKE)
    assert answer["output"] == "torch-1.10.2-1sm30-py3-none-any.whl"
    assert [
        (f["path"][13:], f["lowered"], f["fuser"], f["arch_list"]) for f in answer["files"]
    ] == [
        ("torch_cpu.so", 0, True, False),
        ("torch_cuda.so", 2, True, False),
        ("torch_python.so", 0, False, True),
    ]
    assert (answer["kernels"], answer["probed"]) == (2, False)
    assert answer["left"] == [{"path": CUDA, "containers": 1}]
    assert answer["compiler"] == {"cuda": "10.1", "driver": "418"}

    output = tmp_path / answer["output"]
    check_record(output)
    first, second, without_ptx = picked_from(output, CUDA, tmp_path)
    assert (architectures(first), architectures(second)) == ((30, 37, 101), (30, 50, 101))
    assert (b".text.add_one" in first, b".text.raw" in second, without_ptx) == (True, True, b"")
    old, new = zipfile.ZipFile(original), zipfile.ZipFile(output)
    assert len(new.read(CUDA)) == len(old.read(CUDA))
    assert modules[2] in new.read(CUDA)
    for name in (CUDA, "torch/lib/libtorch_cpu.so"):
        assert FUSER.replace("__ldg(", "    *(").encode() in new.read(name)
    assert b"sm_30".ljust(22) + b"\0" in new.read("torch/lib/libtorch_python.so")
    assert b"# switches: magma\n" in new.read("oldflame-hook.pth")
    assert oldflame.json("inspect", output.name, "--gpu", "GTX 680")["verdict"] == "partial"
    assert oldflame.json("retarget", output.name, *LOWER)["output"] is None


def test_lowers_a_windows_wheel(oldflame, relay, tmp_path):
    files = {
        "torch/lib/torch_cuda.dll": dll(module(), text=FUSER),
        "torch/lib/torch_python.dll": dll(text="sm_37 sm_50 compute_37"),
    }
    original = wheel(tmp_path, "torch", "1.8.1+cu101", files, tag="cp38-cp38-win_amd64")
    output = oldflame.json("retarget", original.name, *FAKE, "--gpu", "GTX 660M")["output"]
    (cubin,) = picked_from(tmp_path / output, "torch/lib/torch_cuda.dll", tmp_path)
    assert architectures(cubin) == (30, 37, 101)
    for name, before in files.items():
        file = pefile.PE(data=zipfile.ZipFile(tmp_path / output).read(name))
        assert file.OPTIONAL_HEADER.CheckSum == file.generate_checksum()
        assert len(file.__data__) == len(before)


def test_in_place_and_back(oldflame, relay, tmp_path):
    extension = wheel(tmp_path, "scatter", "1.0", {"scatter/_C.so": library(module("scatter"))})
    nvidia = {"torch/lib/libcurand.so.10": library(module("nvidias"))}
    for path in (lowerable_torch(tmp_path, extra=nvidia), extension):
        zipfile.ZipFile(path).extractall(tmp_path / SITE)
    os.link(tmp_path / SITE / CUDA, tmp_path / "cached.so")
    before = contents_of(tmp_path / "env")
    answer = oldflame.json("retarget", "env", *FAKE)
    assert (answer["modules"], answer["hook"]) == ({"compiled": 3, "reused": 0}, ["magma"])
    assert [len(picked_for_3_0(tmp_path / SITE / name)[0]) > 0 for name in (CUDA, *nvidia)] == [
        True,
        False,
    ]
    assert picked_for_3_0(tmp_path / "cached.so") == [b"", b""]
    assert (tmp_path / SITE / "oldflame-hook.pth").exists()
    assert oldflame.json("retarget", "env", *FAKE)["files"] == []
    oldflame.json("retarget", "env", "--undo")
    assert contents_of(tmp_path / "env") == before

    message = oldflame.json("retarget", f"{SITE}/torch", *FAKE, status=2)["error"]["message"]
    assert "name the folder of the whole environment" in message
    assert contents_of(tmp_path / "env") == before


def test_refused_instruction_changes_nothing(oldflame, relay, tmp_path):
    original = lowerable_torch(tmp_path, module(), module("shifts", extra=SHIFT))
    zipfile.ZipFile(original).extractall(tmp_path / SITE)
    before = contents_of(tmp_path / "env")
    for path in (original.name, "env"):
        message = oldflame.json("retarget", path, *FAKE, status=1)["error"]["message"]
        assert "libtorch_cuda.so, module 2: the compiler refuses it" in message
        assert "Instruction 'shf.l' requires .target sm_32 or higher" in message
    assert contents_of(tmp_path / "env") == before
    assert list(tmp_path.glob("*.whl*")) == [original]


@pytest.mark.parametrize(
    ("modules", "reason"),
    [
        (lambda: [container("sm_37")], "it has no PTX for compute_35, compute_37 or compute_50"),
        (lambda: [module(ptx=75, cubins=(75,))], "it has no PTX for"),
        (lambda: [module(version="7.8")], "from a CUDA release that has dropped 3.0 cards"),
        (lambda: [module(), container("sm_37"), container("sm_50")], "2 of its 3 containers"),
        (lambda: [module(cubins=())], "its container has only"),
    ],
)
def test_what_cannot_be_lowered_is_refused(oldflame, relay, tmp_path, modules, reason):
    original = lowerable_torch(tmp_path / "in", *modules())
    assert reason in oldflame.json("retarget", original, *FAKE, status=1)["error"]["message"]
    assert os.listdir(tmp_path / "in") == [original.name]


def test_cublas_without_code_for_the_card_is_refused(oldflame, tmp_path):
    original = lowerable_torch(tmp_path, extra={"libcublas.so.11": library(container("sm_35"))})
    assert "cuBLAS" in oldflame.json("retarget", original, *FAKE, status=1)["error"]["message"]


def test_finished_modules_are_reused_unless_damaged(oldflame, relay, tmp_path):
    original = lowerable_torch(tmp_path)
    first = oldflame.json("retarget", original.name, *FAKE, "--output", "a")
    kept = sorted(tmp_path.glob("cache/lowered/v1/*"))
    kept[0].write_bytes(kept[0].read_bytes().replace(b"ELF", b"ELK"))
    second = oldflame.json("retarget", original.name, *FAKE, "--output", "b")
    assert second["modules"] == {"compiled": 1, "reused": 1}
    made = [tmp_path / answer["output"].replace("\\", "/") for answer in (first, second)]
    assert made[0].read_bytes() == made[1].read_bytes()


@pytest.mark.linux_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_run_resumes(oldflame, relay, tmp_path, stop):
    original = lowerable_torch(tmp_path, module("a_long_name" * 9), module("last"))
    relay.interfere = lambda ptx: "hold" if "last" in ptx else None
    process = oldflame.start("retarget", original.name, *FAKE)
    while len(relay.asked) < 3 or not list(tmp_path.glob("cache/lowered/v1/*")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    process.communicate()
    assert process.returncode == (3 if stop == signal.SIGINT else -9)
    assert list(tmp_path.glob("*.whl*")) == [original]

    relay.interfere = lambda ptx: None
    answer = oldflame.json("retarget", original.name, *FAKE)
    assert answer["modules"] == {"compiled": 1, "reused": 1}
    assert os.listdir(tmp_path / "cache/lowered") == ["v1"]


@pytest.mark.parametrize(("crashes", "status"), [(1, 0), (2, 3)])
def test_crashed_compiler_gets_one_more_try(oldflame, relay, tmp_path, crashes, status):
    faults = ["crash"] * crashes
    relay.interfere = lambda ptx: faults.pop() if "other" in ptx and faults else None
    answer = oldflame.json("retarget", lowerable_torch(tmp_path).name, *FAKE, status=status)
    assert not faults
    assert answer["kernels"] == 2 if status == 0 else "crashed" in answer["error"]["message"]


@pytest.mark.parametrize("own_compiler", [True, False], ids=["library", "linker"])
def test_the_drivers_compiler_is_used_after_a_probe(oldflame, relay, tmp_path, own_compiler):
    if ON_WINDOWS:
        gpus = "GeForce GTX 660M|3.0|0fd4|2048;GeForce GTX 780|3.5|1004|3072"
        plug_in_3_0(oldflame, gpus, "418.226.00", fake("ptx_compiler") if own_compiler else None)
    else:
        plug_in_card(oldflame, "gtx660m", 418)
    if not own_compiler:  # it is not found under a name that oldflame knows
        rules = (ROOT / "data/lowering.toml").read_text()
        oldflame.use_data({"lowering.toml": rules.replace("ptxjitcompiler.so.1", "absent.so")})
    answer = oldflame.json("retarget", lowerable_torch(tmp_path).name, *LOWER)
    assert answer["probed"]
    cubins = picked_from(tmp_path / answer["output"], CUDA, tmp_path)
    assert [architectures(cubin) for cubin in cubins] == [(30, 37, 101)] * 2

    shifts = lowerable_torch(tmp_path / "in", module(extra=SHIFT))
    assert "'shf.l'" in oldflame.json("retarget", shifts, *LOWER, status=1)["error"]["message"]


@pytest.mark.parametrize(
    ("loader", "reason"),
    [
        ("refuses", "cuModuleLoadData gave error 209"),
        ("forgets", "version 30 for a kernel marked 37"),
    ],
)
def test_failed_probe_ends_it_and_offers_the_build(oldflame, relay, tmp_path, loader, reason):
    plug_in_3_0(oldflame)
    oldflame.env["FAKE_LOADER"] = loader
    answer = oldflame.json("retarget", lowerable_torch(tmp_path).name, *LOWER, status=1)
    assert reason in answer["error"]["message"]
    assert "`oldflame build`" in answer["error"]["message"]
    assert len(relay.asked) == 1  # the empty kernel


@pytest.mark.linux_only
@pytest.mark.parametrize("target", [["--gpu", "GTX 660M"], ["--driver", "426.00"]])
def test_compiler_newer_than_the_targets_driver_is_refused(oldflame, tmp_path, target):
    original = lowerable_torch(tmp_path, tag="cp38-cp38-win_amd64")
    arguments = ["retarget", original.name, *LOWER, *target, "--ptx-compiler"]
    message = oldflame.json(*arguments, compiler(470), status=1)["error"]["message"]
    assert "CUDA 11.4 (driver 470), and driver 426.00 would not load" in message
    assert oldflame.json(*arguments, compiler(418))["output"]


def test_what_is_no_compiler_is_named(oldflame, tmp_path):
    arguments = ["retarget", lowerable_torch(tmp_path).name]
    for options, reason in [
        ([*LOWER, "--ptx-compiler", "absent.so"], "there is no file at absent.so"),
        ([*LOWER, "--ptx-compiler", arguments[1]], "cannot be used"),
        ([*LOWER, "--ptx-compiler", fake("fake_driver")], "it is not a PTX compiler"),
        (FAKE[2:], "--ptx-compiler is for lowering, which needs --to 3.0"),
    ]:
        assert reason in oldflame.json(*arguments, *options, status=2)["error"]["message"]


@pytest.mark.linux_only
def test_manifest_and_index_know_both_cudas(oldflame, tmp_path):
    made_by_10_1 = module(compressed=False).replace(b"\xbe\0\x76\0\0\0", b"\xbe\0\x65\0\0\0")
    original = lowerable_torch(
        tmp_path, made_by_10_1, version="1.8.1+cu101", tag="cp38-cp38-win_amd64"
    )
    arguments = [*LOWER, "--ptx-compiler", compiler(470), "--output", "wheels"]
    output = tmp_path / oldflame.json("retarget", original.name, *arguments)["output"]
    manifest = json.loads(zipfile.ZipFile(output).read("torch-1.8.1+cu101.dist-info/oldflame.json"))
    assert (manifest["code"], manifest["cuda"], manifest["min_driver"]) == (
        ["sm_30"],
        "10.1",
        "470",
    )
    assert manifest["retarget"]["method"] == "lower"

    assert oldflame.json("index", "wheels")["wheels"][0]["cards"][0] == "3.0"
    assert "driver 470 or newer" in (tmp_path / "wheels/index.html").read_text()
    plan = ["plan", "--os", "windows", "--python", "3.8", "--index", "wheels", "--gpu"]
    route = oldflame.json(*plan, "GTX 680")["routes"][0]
    assert (route["kind"], route["cuda"]) == ("index", "10.1")
    assert "index" not in [route["kind"] for route in oldflame.json(*plan, "GTX 660M")["routes"]]
