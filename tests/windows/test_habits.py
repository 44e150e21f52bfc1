"""Paths, the console and Ctrl-C, under Wine."""

import re
import shutil
import signal
import subprocess
import time

import pytest
from support.console import Console
from support.packages import check_record, torch_wheel
from support.program import GTX_780, PROGRAM
from support.wine import windows_path, wine


@pytest.mark.parametrize(
    "folder",
    ["Program Files (x86)/a & b!", "Users/张伟 Müller", "/".join(["long" * 25] * 4)],
    ids=["punctuation", "letters", "length"],
)
def test_awkward_paths(oldflame, tmp_path, folder):
    wheel = torch_wheel(tmp_path / folder)
    output = windows_path(tmp_path / folder / "new one")
    answer = oldflame.json("retarget", windows_path(wheel), "--output", output + "\\")
    assert answer["output"] == output + r"\torch-2.0.1-1sm35-py3-none-any.whl"
    check_record(next((tmp_path / folder / "new one").iterdir()))
    assert oldflame.json("inspect", answer["output"], *GTX_780)["verdict"] == "runs"


def test_redirected_output_is_plain_utf8(oldflame):
    del oldflame.env["OLDFLAME_DATA"]
    assert (
        oldflame("inspect", "Müller 张伟").err
        == "error: there is no file or folder at Müller 张伟\n"
    )


def test_console_gets_colour_and_every_letter(oldflame):
    console = Console(oldflame, "inspect", "Müller")
    console.wait_for("error: there is no file or folder at Müller")
    assert re.search(rb"\x1b\[(91|1;31|31)m(\x1b\[[0-9;?]*\w)*error:", console.raw)
    assert console.process.wait(60) == 2


def test_double_click_runs_doctor_and_keeps_the_window_open(oldflame):
    oldflame.plug_in("GeForce GTX 660M|3.0|0fd4|2048", "426.00", "10010")
    console = Console(oldflame)
    console.wait_for("Press Enter to close this window.")
    console.wait_for("The best route is PyTorch 1.8.1 for CUDA 10.1")
    with pytest.raises(subprocess.TimeoutExpired):
        console.process.wait(1)
    console.type(b"\r")
    assert console.process.wait(60) == 0


def is_holder_running(lock):
    return (
        subprocess.run(
            ["pgrep", "-f", f"hold .*{lock.parent.name}"], stdout=subprocess.DEVNULL, check=False
        ).returncode
        == 0
    )


# A child that got the Ctrl-C as well would be the first to end only now and then.
@pytest.mark.parametrize("stop", ["ctrl-c"] * 10 + ["kill"])
def test_children_end_with_it(oldflame, fake_tool, tmp_path, stop):
    lock = tmp_path / "lock"
    fake_tool("Stuck/python.exe", f"start {windows_path(lock)}")
    console = Console(oldflame, "verify", "--gpu", "3.5", "--python", r"C:\Stuck\python.exe")
    deadline = time.monotonic() + 50
    while not (tmp_path / "lock.held").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert is_holder_running(lock)
    if stop == "ctrl-c":
        console.press_ctrl_c()
        console.wait_for("error: interrupted")
    else:
        console.process.send_signal(signal.SIGKILL)
    console.process.wait(60)
    while is_holder_running(lock) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_holder_running(lock)


def test_pasted_command_survives_cmd(oldflame, tmp_path):
    name = "a & b (x86)!.json"
    (tmp_path / name).write_text(
        oldflame("plan", "--gpu", "GTX 780", "--json").out, encoding="utf-8"
    )
    command = oldflame.json("plan", "--machine", name)["routes"][0]["command"]
    shutil.copy(PROGRAM, tmp_path)
    (tmp_path / "pasted.bat").write_text(f"{command} --dry-run\r\n")
    assert "This was a dry run" in wine("cmd", "/c", "pasted.bat", cwd=tmp_path, env=oldflame.env)
