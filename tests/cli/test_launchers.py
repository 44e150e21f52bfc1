"""Applications that a launcher starts, and those that are still running."""

import json
import os
import subprocess

import pytest
from support.environments import environment, pytorch
from support.installing import SITE
from support.packages import contents_of, torch_wheel
from support.program import GTX_780

pytestmark = pytest.mark.linux_only


def lay_out(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def to_fix(oldflame, folder):
    return oldflame.json("doctor", "--venv", folder, *GTX_780, status=1)["to_fix"]


def too_new(folder):
    return pytorch(folder, "2.5.1", ("sm_50",))


def test_a_setting_never_sends_fix_to_the_active_environment(oldflame, tmp_path):
    lay_out(tmp_path / "webui", "launch.py", "webui.py")
    own, other = (environment(tmp_path / name, too_new(tmp_path)) for name in ("home/sd", "other"))
    oldflame.env |= {"HOME": str(tmp_path / "home"), "VIRTUAL_ENV": str(other)}
    before = contents_of(other)
    script = tmp_path / "webui/webui-user.sh"
    for setting in ('"$HOME/sd"  # moved', "~/sd"):
        script.write_text(f"#!/bin/bash\nvenv_dir={setting}\n")
        assert to_fix(oldflame, "webui") == str(own)
    for setting in ("$(cat place)", "gone"):
        script.write_text(f"#!/bin/bash\nvenv_dir={setting}\n")
        message = oldflame.json("fix", "webui", "--yes", *GTX_780, status=2)["error"]["message"]
        assert f"line 2 of {script} (`venv_dir={setting}`)" in message
    assert contents_of(other) == before


def test_comfy_desktop_is_found_through_its_list(oldflame, tmp_path):
    lay_out(tmp_path, "launcher/Comfy Desktop.exe", "new/standalone-env/a")
    for name in ("new", "adopted"):
        lay_out(tmp_path / name / "ComfyUI", "main.py", "comfy/sd.py")
    new = environment(tmp_path / "new/ComfyUI/.venv", too_new(tmp_path))
    old = environment(tmp_path / "Documents/.venv", too_new(tmp_path))
    records = [
        {"sourceId": "cloud", "installPath": ""},
        {"installPath": str(tmp_path / "removed")},
        {"installPath": str(tmp_path / "new"), "launchArgs": "--enable-manager"},
        {"installPath": str(tmp_path / "adopted"), "adoptedPythonPath": str(old / "bin/python")},
    ]
    oldflame.env["APPDATA"] = str(tmp_path / "Roaming")
    listed = tmp_path / "Roaming/Comfy Desktop/installations.json"
    listed.parent.mkdir(parents=True)
    listed.write_text(json.dumps(records[:3]), encoding="utf-8-sig")
    assert to_fix(oldflame, "launcher") == str(new)
    listed.write_text(json.dumps(records))
    assert to_fix(oldflame, "adopted") == str(old)
    choices = oldflame.json("fix", "launcher", *GTX_780, status=2)["error"]["message"]
    assert str(new) in choices and str(old) in choices
    listed.write_text('[\n{"installPath": C:}]')
    message = oldflame.json("fix", "launcher", *GTX_780, status=2)["error"]["message"]
    assert str(listed) in message and "line 2" in message
    assert to_fix(oldflame, "new") == str(new)


def test_a_portable_python_does_not_see_the_users_own_pytorch(oldflame, tmp_path):
    lay_out(tmp_path / "portable/ComfyUI", "main.py", "comfy/sd.py")
    embedded = environment(tmp_path / "portable/python_embeded")
    settings = embedded / "pyvenv.cfg"
    settings.write_text(settings.read_text().replace("packages = false", "packages = true"))
    (tmp_path / "user" / SITE / "torch").mkdir(parents=True)
    (tmp_path / "user" / SITE / "torch/version.py").write_text("__version__ = '2.9.1'\n")
    oldflame.env["PYTHONUSERBASE"] = str(tmp_path / "user")
    assert "2.9.1" not in oldflame("doctor", "--venv", "portable", *GTX_780).out
    (tmp_path / "portable/run.sh").write_text("python_embeded/bin/python ComfyUI/main.py\n")
    assert "2.9.1" in oldflame("doctor", "--venv", "portable", *GTX_780).out


@pytest.mark.parametrize("started_as", ["env/bin/python", "python"])
def test_a_program_that_still_runs_is_named_first(oldflame, tmp_path, started_as):
    env = environment(tmp_path / "env", pytorch(tmp_path, targets=("sm_37",)))
    (tmp_path / "main.py").write_text("print(flush=True); input()")
    with subprocess.Popen(
        [started_as, "main.py", "--password", "secret"],
        cwd=tmp_path,
        env=os.environ | {"PATH": str(env / "bin")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as program:
        program.stdout.readline()
        said = " ".join(oldflame("retarget", "env").err.split())
        program.communicate(b"\n")
    assert f"Still running from here: main.py (process {program.pid})." in said
    assert "secret" not in said
    assert "running" not in oldflame("retarget", "env").err


def test_fix_sets_the_flag_that_a_log_calls_for_and_undoes_it(oldflame, install, tmp_path):
    lay_out(tmp_path / "portable/ComfyUI", "main.py", "comfy/sd.py")
    version = {"torch/version.py": b"__version__ = '2.0.1'\n"}
    serving = torch_wheel(tmp_path, targets=("sm_35",), extra=version)
    environment(tmp_path / "portable/python_embeded", serving)
    script = tmp_path / "portable/run_nvidia_gpu.bat"
    start = b".\\python_embeded\\python.exe -s ComfyUI\\main.py"
    script.write_bytes(start + b" --windows-standalone-build\r\npause\r\n")
    before = contents_of(tmp_path / "portable")
    (tmp_path / "log.txt").write_text(
        "Device: cuda:0 NVIDIA GeForce GTX 780 : cudaMallocAsync\n"
        "!!! Exception during processing !!! CUDA error: operation not supported\n"
        "RuntimeError: CUDA error: operation not supported\n"
    )
    options = ["portable", *GTX_780, "--log", "log.txt"]
    proposal = " ".join(oldflame("fix", *options, "--dry-run").out.split())
    assert "Add --disable-cuda-malloc to line 1 of" in proposal
    install(*options, command="fix")
    added = b" --disable-cuda-malloc --windows-standalone-build\r\npause\r\n"
    assert script.read_bytes() == start + added
    oldflame.json("fix", "portable", "--undo", "--yes")
    assert contents_of(tmp_path / "portable") == before
