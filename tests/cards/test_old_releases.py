"""The routes to releases before 2.0, for which the CPU cannot supply the values.

So each is installed for a described card. On the mock card all of it must then load and launch.
"""

import shutil

import pytest
from support.card import card_variables, plug_in_card
from support.card_application import start_program
from support.program import lacking, material, output_of
from support.verifying import by_id

NAMES = {
    "gtx660m": "GTX 660M",
    "gt710": "GT 710",
    "gtx750ti": "GTX 750 Ti",
    "gtx1080": "GTX 1080",
    "v100": "Tesla V100",
}


@pytest.mark.parametrize(
    ("card", "driver", "kind", "torch"),
    [
        ("gtx660m", 470, "lower", "1.7.1"),
        ("gtx660m", 418, "lower", "1.7.1"),
        ("gt710", 470, "conda-forge", "1.7.1"),
        ("gt710", 418, "official", "1.3.0"),
        ("gtx750ti", 418, "official", "1.4.0"),
        ("gtx1080", 418, "official", "1.4.0"),
        ("v100", 418, "official", "1.4.0"),
    ],
)
def test_all_code_loads_and_launches(oldflame, mirror, card, driver, kind, torch):
    if not shutil.which("micromamba"):
        lacking("micromamba is not installed")
    prefix = oldflame.folder / "env"
    output_of(
        "micromamba", "create", "--yes", "-q", "-c", "conda-forge", "-p", prefix, "python=3.7"
    )
    version = card_variables(card, driver)["MOCK_CARD_VERSION"]
    options = ["--gpu", NAMES[card], "--driver", version, "--route", kind, "--torch", torch]
    if kind == "lower":
        options += ["--ptx-compiler", material(f"drivers/{driver}/libnvidia-ptxjitcompiler.so.1")]
    python = oldflame.json("install", "--python", prefix, "--yes", *options, *mirror)["python"]

    run = start_program(python, card, driver)
    assert (run.returncode, run.stderr) == (0, "")
    plug_in_card(oldflame, card, driver)
    checks = by_id(oldflame.json("verify", "--python", python, status=1))
    assert (checks["device-code"]["status"], checks["containers"]["status"]) == ("passed", "passed")
    for name in ("kernels", "cublas", "cudnn-convolution", "cufft"):
        assert checks[name]["wrong_result"], checks[name]  # so there was no error
