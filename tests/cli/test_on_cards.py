"""The catalog, the notes and `explain`, against what real packages did under real drivers."""

import tomllib

import pytest
from support.program import ROOT

RUNS = tomllib.loads((ROOT / "data/on-cards.toml").read_text())["runs"]
ERRORS = tomllib.loads((ROOT / "tests/cli/card_tracebacks.toml").read_text())["errors"]
DRIVERS = {"418": "418.226.00", "470": "470.256.02", "535": "535.261.03"}


def machine(run):
    return ["--gpu", run["cc"], "--driver", DRIVERS[run["driver"]], "--os", "linux"]


def title(run):
    parts = ("package", "version", "kind", "card", "driver", "step", "free")
    return "-".join(str(run[part]) for part in parts if part in run)


def has_loaded(run):
    return "kernels" not in run.get("refused", "").split()


@pytest.mark.linux_only
@pytest.mark.parametrize("run", [run for run in RUNS if run["package"] == "torch"], ids=title)
def test_plan_offers_a_binary_just_where_it_loaded(oldflame, run):
    kind = run.get("kind", "conda-forge" if run["version"] == "1.7.1" else "official")
    wanted = ["--torch", run["version"], "--cuda", run["cuda"], "--route", kind]
    routes = oldflame("plan", *machine(run), *wanted, "--json").json.get("routes", [])
    assert bool(routes) == has_loaded(run)
    if routes:
        says_off = any("must be switched off" in caveat for caveat in routes[0]["caveats"])
        assert says_off == ("float32-convolution" in run.get("refused", "").split())


@pytest.mark.parametrize(
    ("card", "driver", "torch", "mib"),
    [("GT 710", "470.256.02", "2.0.1", 400), ("GT 1030", "535.261.03", "2.7.1", 150)],
)
def test_a_small_card_is_told_what_pytorch_takes(oldflame, card, driver, torch, mib):
    described = ["--gpu", card, "--driver", driver, "--os", "linux", "--torch", torch]
    caveats = " ".join(oldflame.json("plan", *described)["routes"][0]["caveats"])
    assert f"PyTorch {torch} takes about {mib} MiB with driver {driver[:3]}." in caveats
    assert "older release" not in caveats


@pytest.mark.parametrize(
    ("card", "note"),
    [
        ("GTX 780", "No bfloat16:"),
        ("GTX 750 Ti", "No fast bfloat16, and none in batched products:"),
        ("GTX 1080", "No fast bfloat16:"),
    ],
)
def test_doctor_says_of_bfloat16_what_the_libraries_did(oldflame, card, note):
    findings = oldflame("doctor", "--gpu", card, "--json").json["findings"]
    (summary,) = [found["summary"] for found in findings if "bfloat16" in found["summary"]]
    assert summary.startswith(note)


def causes_of(error):
    """By how the error was brought about, and not by its words."""
    if "free" in error:
        return ["gpu-out-of-memory"]
    if error["step"] != "kernels":
        precision = error["step"].split("-")[0]
        causes = {"bfloat16": "bf16-unsupported", "float16": "fp16-unsupported"}
        return [causes.get(precision, "quantization-needs-newer-gpu")]
    if error["package"] == "ctranslate2":  # its traceback need not name it
        return ["library-lacks-gpu-arch", "gpu-arch-not-in-wheel"]
    if error["package"] != "torch":
        return ["library-lacks-gpu-arch"]
    if error["driver"] == "535" and error["cc"].startswith("3."):
        return ["driver-too-new-for-gpu"]
    is_too_old = (
        int(error["cuda"].split(".")[0]) > {"418": 10, "470": 11, "535": 12}[error["driver"]]
    )
    return ["driver-too-old-for-wheel" if is_too_old else "gpu-arch-not-in-wheel"]


@pytest.mark.linux_only
@pytest.mark.parametrize("error", ERRORS, ids=title)
def test_explain_finds_the_cause_of_each_real_error(oldflame, error):
    answer = oldflame("explain", "-", *machine(error), "--json", typed=error["log"]).json
    assert answer["findings"][0]["cause"] in causes_of(error)
