"""The start-up hook, as the commands choose and show it. tests/real has the adaptations themselves."""

import pytest
from support.installing import SITE, make_venv
from support.packages import contents_of, torch_wheel
from support.program import output_of

GTX_960 = ["--gpu", "GTX 960", "--driver", "580.95.05"]


def test_pasted_lines_switch_off_a_cudnn_without_code(oldflame):
    asked = ["plan", "--print", "pip", "--gpu", "k80", "--os", "linux", "--torch"]
    note, command = oldflame(*asked, "2.7.1").out.splitlines()
    assert note.startswith("# This sets torch.backends.cudnn.enabled = False in every program")
    assert command.startswith("oldflame install --python python --system --yes --gpu 3.7 ")
    assert "oldflame" not in oldflame(*asked, "2.3.1").out


@pytest.fixture
def venv(tmp_path):
    """With a PyTorch that serves the card already."""
    source = b"__version__ = '2.7.1+cu126'\ncuda: Optional[str] = '12.6'\n"
    torch = torch_wheel(tmp_path, "2.7.1+cu126", ("sm_50",), extra={"torch/version.py": source})
    return make_venv(tmp_path / "env", torch)


@pytest.mark.linux_only
def test_a_hook_of_format_1_is_replaced_and_comes_back(oldflame, install, venv):
    (venv / SITE / "oldflame-hook.pth").write_text(
        "# oldflame's start-up hook, format 1.\n# switches: compile\n"
    )
    for name in ("_oldflame_hook.py", "_oldflame_switches.py"):
        (venv / SITE / name).write_text("# format 1\n")
    before = contents_of(venv)

    def findings():
        answer = oldflame.json("doctor", "--venv", "env", *GTX_960)
        return {finding["cause"]: finding["summary"] for finding in answer["findings"]}

    assert "attention" in findings()["adaptations-missing"]
    assert "compile" in findings()["start-up-hook"]
    assert {"allocator", "attention", "int8"} < set(install("env", *GTX_960, command="fix")["hook"])
    assert "adaptations-missing" not in findings()
    assert not (venv / SITE / "_oldflame_switches.py").exists()
    show = "import torch, _oldflame_hook as hook; print(*hook.applied)"
    assert {"allocator", "attention"} < set(output_of(venv / "bin/python", "-Bc", show).split())
    oldflame.json("fix", "env", "--undo")
    assert contents_of(venv) == before
