"""The start-up hook's adaptations on real releases of PyTorch: values on the CPU, and refusals and
memory on the mock card.

OLDFLAME_ADAPTED_PYTHONS may name a folder with an environment for each release, named by it.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.card import run_on_card
from support.hook import place_hook
from support.program import ROOT, output_of

RELEASES = {"2.0.1": "numpy<2", "2.3.1": "numpy<2", "2.7.1": "numpy", "2.14.1": "numpy"}
SWITCHES = ["allocator", "attention", "bfloat16", "convolution", "flash"]
# PyPI's 2.14.1 has no code for an old card, and only its 2.0.1 has any for Kepler.
CARDS = {
    "2.0.1": [("k80", "3.7", 470), ("gtx960", "5.2", 535)],
    "2.3.1": [("gtx960", "5.2", 535)],
    "2.7.1": [("gtx960", "5.2", 535), ("gtx1080", "6.1", 535)],
    "2.14.1": [],
}


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def python(release, tmp_path_factory):
    if given := os.environ.get("OLDFLAME_ADAPTED_PYTHONS"):
        yield Path(given, release, "bin/python")
        return
    prefix = tmp_path_factory.mktemp("torch") / "env"
    output_of(sys.executable, "-m", "venv", prefix)
    packages = [f"torch=={release}", RELEASES[release], "expecttest", "packaging", "pyyaml"]
    output_of(prefix / "bin/python", "-m", "pip", "install", "--quiet", *packages)
    yield prefix / "bin/python"
    shutil.rmtree(prefix)


@pytest.mark.parametrize("family", ["kepler", "maxwell"])
def test_values(python, family):
    trial = ROOT / "tests/real/adaptation_values.py"
    assert output_of(python, "-B", trial, family).split()[-1] == "sound"


def test_ordinary_things_run_in_little_memory(python, release, tmp_path):
    for card, capability, driver in CARDS[release]:
        place_hook(tmp_path, *SWITCHES, *["int8"] * (release != "2.0.1"), cards=[capability])
        run = run_on_card(
            *(card, python, "-B", ROOT / "tests/real/adaptations_on_card.py", tmp_path),
            driver=driver,
            mib=2048,
            env={"ALLOCATOR": "backend:cudaMallocAsync"},
        )
        assert run.returncode == 0, run.stderr
        taken = json.loads(run.stdout)
        assert len(taken) >= 30
        assert {name: mib for name, mib in taken.items() if mib not in range(150)} == {}


def test_an_unknown_release_is_left_alone(python, tmp_path):
    place_hook(tmp_path, *SWITCHES, known={name: ["1.0", "1.1"] for name in SWITCHES[1:]})
    program = (
        "import site, subprocess, sys; site.addsitedir(sys.argv[1]); import torch\n"
        "print('_oldflame_kernels' in sys.modules)\n"
        "if len(sys.argv) > 2: subprocess.run([sys.executable, '-c', sys.argv[2], sys.argv[1]])"
    )
    run = run_on_card("none", python, "-B", "-c", program, tmp_path, program)
    assert run.stdout.split() == ["False", "False"]
    assert run.stderr.count("oldflame: the adaptations to this GPU (attention, bfloat16, ") == 1
