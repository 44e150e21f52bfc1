"""The README's jobs, on the official PyTorch 2.0.1, judged by NVIDIA's own tools and driver."""

import json
import os
import re
import zipfile
from collections import Counter

import pytest
from support.card import plug_in_card
from support.card_application import make_application, start_program
from support.packages import check_record, cuda_tool
from support.program import GTX_780, ROOT, Program, output_of
from support.pytorch import assert_every_gpu_check_runs_on_the_cpu
from support.real_applications import EXPECTED, do_real_work


@pytest.fixture(scope="module")
def installed(oldflame, mirror):
    command = [
        "install",
        "transformers",
        *mirror,
        *GTX_780,
        "--torch",
        "2.0.1",
        "--venv",
        "~/kepler",
        "--yes",
    ]
    environment = oldflame.env | {"HOME": str(oldflame.folder)}
    # With no wheel in the mirror, this is the fall back to CUDA 11.7.
    answer = output_of(
        ROOT / "dev", "run", *command, "--with", "torchvision,torchaudio", "--json", env=environment
    )
    return json.loads(answer)


@pytest.fixture(scope="module")
def original(oldflame, installed):
    (wheel,) = oldflame.folder.glob("cache/wheels/*/torch-2.0.1*.whl")
    return wheel


def architectures(library):
    listed = output_of(cuda_tool("cuobjdump"), "-lelf", library)
    return Counter(re.findall(r"\.(sm_\d+)\.cubin", listed))


def test_cuobjdump_finds_sm_35_wherever_there_was_sm_37(oldflame, installed, original):
    (site_packages,) = oldflame.folder.glob("kepler/lib/*/site-packages")
    files = oldflame.json("inspect", original, *GTX_780, status=1)["files"]
    assert len(files) >= 2
    for file in files:
        before = architectures(
            zipfile.ZipFile(original).extract(file["path"], oldflame.folder / "old")
        )
        after = architectures(site_packages / file["path"])
        assert before == file["code"]
        assert (after["sm_35"], after["sm_37"]) == (before["sm_35"] + before["sm_37"], 0)


def test_sample_disassembles_as_before(oldflame, installed, original):
    name = "torch/lib/libtorch_cuda_linalg.so"
    (site_packages,) = oldflame.folder.glob("kepler/lib/*/site-packages")
    old = zipfile.ZipFile(original).extract(name, oldflame.folder / "old")
    listings = []
    for library, arch in ((old, "sm_37"), (site_packages / name, "sm_35")):
        folder = oldflame.folder / arch
        folder.mkdir()
        output_of(cuda_tool("cuobjdump"), "-xelf", "all", library, cwd=folder)
        cubins = sorted(
            folder.glob(f"*.{arch}.cubin"), key=lambda path: (os.path.getsize(path), path.name)
        )
        text = "".join(output_of(cuda_tool("nvdisasm"), cubin) for cubin in cubins[:80:8])
        listings.append(re.findall(r"/\*[0-9a-f]{4}\*/.*;", text))
    assert len(listings[1]) > 1000
    assert listings[0] == listings[1]


def test_verdicts(oldflame, installed, original):
    assert oldflame.json("inspect", original, *GTX_780, status=1)["verdict"] == "no"
    answer = oldflame.json("inspect", "kepler", *GTX_780)
    assert answer["verdict"] == "runs"
    assert {"PyTorch", "cuBLAS", "cuDNN"} <= {file["layer"] for file in answer["files"]}


def test_environment_is_consistent_and_trains(installed):
    python = installed["python"]
    assert output_of(python, "-m", "pip", "check") == "No broken requirements found.\n"
    statuses = {check["id"]: check["status"] for check in installed["verify"]["checks"]}
    assert [statuses[name] for name in ("import", "device-code", "cpu")] == ["passed"] * 3
    script = "import torch; print(torch._C._cuda_getArchFlags(), torch.ones(1).numpy())"
    assert re.fullmatch(r"sm_35 sm_50 .* \[1\.\]\n", output_of(python, "-W", "error", "-c", script))


def test_record_is_true(installed):
    check_record(installed["wheel"])


def test_checks_suit_this_pytorch(installed):
    assert_every_gpu_check_runs_on_the_cpu(installed["python"])


def test_transformers_transcribes(installed, tmp_path):
    assert "transformers" in [held["package"] for held in installed["held_back"]]
    assert EXPECTED["transformers"] in do_real_work(installed["python"], "transformers", tmp_path)


def test_fix_on_a_mock_gtx_780_with_no_card_described(oldflame, mirror):
    """The errors, the loading and the memory are the real driver's. The values are the CPU's."""
    on_card = Program(oldflame.folder)
    downloaded = [f"--find-links={path}" for path in oldflame.folder.glob("cache/wheels/*")]
    python = make_application(on_card, "torch==2.0.1", "numpy<2", *downloaded)
    error = start_program(python, "gtx780", 470).stderr
    assert "CUDA error: no kernel image is available for execution on the device" in error

    plug_in_card(on_card, "gtx780", values=True)
    (oldflame.folder / "error.txt").write_text(error)
    assert on_card.json("explain", "error.txt")["findings"][0]["cause"] == "gpu-arch-not-in-wheel"
    answer = on_card.json("fix", "app", "--yes", "--no-sweep", *mirror)
    assert (answer["route"]["kind"], answer["verify"]["status"]) == ("retarget", "passed")
    assert start_program(python, "gtx780", 470, values=True).stdout == "as on the CPU\n"
    on_card.close()
