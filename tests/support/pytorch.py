"""What to ask of a real PyTorch."""

import json
import subprocess

from support.program import PROGRAM


def verify_on_the_cpu(python, *options, env=None):
    """The checks of `verify --device cpu`, by their ids."""
    command = [PROGRAM, "verify", "--device", "cpu", "--json", "--python", python, *options]
    run = subprocess.run(command, env=env, text=True, capture_output=True, check=False)
    answer = json.loads(run.stdout)
    assert answer["status"] == ("failed" if run.returncode else "not-run"), run.stdout
    return {check["id"]: check for check in answer["checks"]}


def assert_every_gpu_check_runs_on_the_cpu(python):
    """With the CPU as the device, each check shows that it suits this PyTorch and this Python."""
    checks = verify_on_the_cpu(python)
    for optional in ("device-code", "numpy", "compiled-kernels"):
        assert checks.pop(optional)["status"] != "failed"
    assert {"kernels", "linear-algebra", "training", "speed"} < set(checks)
    assert [check for check in checks.values() if check["status"] != "passed"] == []
