"""The checks and the start-up hook on real releases of PyTorch, with the CPU as the device.

OLDFLAME_TORCH_PYTHONS may list interpreters that have one, to be used instead of installing them.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.hook import place_hook
from support.program import ROOT, lacking, output_of
from support.pytorch import assert_every_gpu_check_runs_on_the_cpu, verify_on_the_cpu

# Each with the Python that it needs, if this one will not do.
RELEASES = {
    "1.5.1": ("3.6", ["torch==1.5.1", "torchvision==0.6.1"]),
    "1.13.1": (None, ["torch==1.13.1", "numpy<2"]),
    "2.0.1": (None, ["torch==2.0.1", "torchvision==0.15.2", "torchaudio==2.0.2", "numpy<2"]),
    "newest": (None, ["torch", "torchvision", "torchaudio", "numpy"]),
}
GIVEN = [path for path in os.environ.get("OLDFLAME_TORCH_PYTHONS", "").split(os.pathsep) if path]

# Faults as a card would have them: in one type, and for the gradient, in one direction.
FAULTS = """
import ctypes, os, time

class Skewed(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return gradient * 1.01

def spoil(name, fault):
    sound = getattr(torch, name)

    def spoilt(*arguments, **options):
        result = sound(*arguments, **options)
        return fault(result) if result.dtype == torch.float32 else result

    setattr(torch, name, spoilt)

def launch_failure(_):
    raise RuntimeError("CUDA error: too many resources requested for launch")

spoil("erfc", lambda result: result * 1.005)
spoil("sinh", Skewed.apply)
spoil("cosh", lambda _: ctypes.string_at(0))
spoil("expm1", lambda _: ctypes.PyDLL(None).sleep(3600))  # which holds Python's lock
spoil("atan", launch_failure)
"""


@pytest.fixture(scope="module", params=GIVEN or RELEASES)
def python(request, tmp_path_factory):
    if GIVEN:
        yield Path(request.param)
        return
    version, packages = RELEASES[request.param]
    prefix = tmp_path_factory.mktemp("torch") / "env"
    if version is None:
        output_of(sys.executable, "-m", "venv", prefix)
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        output_of(*create, "--prefix", prefix, f"python={version}", "pip")
    else:
        lacking("micromamba is not installed")
    output_of(prefix / "bin/python", "-m", "pip", "install", "--quiet", *packages)
    yield prefix / "bin/python"
    shutil.rmtree(prefix)


def after_import(folder, code):
    """The variables for a Python that runs `code` as soon as it has imported torch."""
    place_hook(folder, known={"faults": ["0.0", "99.0"]})  # so it waits until torch is imported
    (folder / "_oldflame_faults.py").write_text(f"import torch\n{code}\n")
    (folder / "sitecustomize.py").write_text(
        "import _oldflame_hook; _oldflame_hook.install(['faults'])"
    )
    return os.environ | {"PYTHONPATH": str(folder)}


def test_default_checks_pass(python):
    assert_every_gpu_check_runs_on_the_cpu(python)


def test_the_sweep_is_silent_and_adds_nothing(python):
    (site_packages,) = {path.resolve() for path in python.parent.parent.glob("lib/*/site-packages")}
    before = set(site_packages.rglob("*"))
    checks = verify_on_the_cpu(python, "--thorough")
    assert [check for check in checks.values() if check["status"] == "failed"] == []
    assert set(site_packages.rglob("*")) == before
    has_database = (site_packages / "torch/testing/_internal/opinfo").exists()
    assert checks["operator-database"]["status"] == ("passed" if has_database else "not-run")
    assert int(checks["operators"]["detail"].split()[0]) > (550 if has_database else 200)


def test_the_sweep_names_each_faulty_operator(python, tmp_path):
    variables = {"OLDFLAME_CHECK_TIMEOUT": "60"} | after_import(tmp_path, FAULTS)
    sweep = verify_on_the_cpu(python, "--thorough", env=variables)["operators"]
    found = {finding["subject"]: finding["detail"] for finding in sweep["findings"]}
    assert sorted(found) == ["atan", "cosh", "erfc", "expm1", "sinh"]
    assert "in float32, result 1 has" in found["erfc"]
    assert "in float32, gradient 1 has" in found["sinh"]
    assert found["cosh"].startswith("Python crashed (Segmentation fault)")
    assert found["expm1"].startswith("Python did not answer in time")
    assert "too many resources" in found["atan"]
    assert "not tried" not in sweep["detail"]


def test_a_default_check_notices_one_wrong_item(python, tmp_path):
    # The first two calls are those of the reference.
    fault = """
calls, sound = [], torch.Tensor.cumsum

def cumsum(tensor, axis):
    calls.append(sound(tensor, axis))
    if len(calls) == 3:
        calls[-1][-1] += 1
    return calls[-1]

torch.Tensor.cumsum = cumsum
"""
    checks = verify_on_the_cpu(python, env=after_import(tmp_path, fault))
    (failed,) = [check for check in checks.values() if check["status"] == "failed"]
    assert "'running sum' differs" in failed["detail"]


def test_the_hook_switches_off_all_three(python, tmp_path):
    place_hook(tmp_path, "compile", "cudnn", "magma")
    (tmp_path / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(tmp_path)!r})")
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    trial = ROOT / "tests/real/hook_trial.py"
    assert output_of(python, "-B", trial, env=variables).split() == ["sound"]
    checks = verify_on_the_cpu(python, env=variables)
    assert [check for check in checks.values() if check["status"] == "failed"] == []
