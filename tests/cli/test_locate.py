"""The five commands that take an environment all take the same one."""

import pytest
from support.environments import environment, pytorch
from support.program import GTX_780

pytestmark = pytest.mark.linux_only
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def places(oldflame, index, tmp_path):
    torch = pytorch(tmp_path, targets=("sm_75",))
    for name in ("app/venv", "tools", "both/venv", "both/.venv"):
        environment(tmp_path / name, torch)
    for name in (
        "app/plugins/one/requirements.txt",
        "app/requirements.txt",
        "bare/requirements.txt",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("torch\n")
    (tmp_path / "empty").mkdir()
    return ["--torch-index", index.dead_url]


def taken_by_each(oldflame, named, mirror):
    """The environment that each command took, or its exit status if it took none."""
    venv = ["--venv", named] if named else []
    runs = {
        "doctor": (["doctor", *venv], lambda answer: answer["pythons"][0]["executable"]),
        "explain": (["explain", NO_KERNEL, *venv], lambda answer: answer["place"]["folder"]),
        "verify": (["verify", *venv], lambda answer: answer["python"]),
        "fix": (["fix", *venv[1:], "--dry-run", *mirror], lambda answer: answer["python"]),
        "install": (["install", *venv, "--dry-run", *mirror], lambda answer: answer["python"]),
    }
    taken = {}
    for command, (arguments, read) in runs.items():
        run = oldflame(*arguments, *GTX_780, "--json")
        taken[command] = 2 if run.status == 2 else read(run.json).removesuffix("/bin/python")
    return taken


@pytest.mark.parametrize(
    ("current", "variables", "named", "expected"),
    [
        ("app", {"VIRTUAL_ENV": "tools"}, None, "app/venv"),
        ("app/plugins/one", {"CONDA_PREFIX": "tools"}, None, "app/venv"),
        ("bare", {"CONDA_PREFIX": "tools"}, None, "tools"),
        ("both", {"VIRTUAL_ENV": "both/.venv"}, None, "both/.venv"),
        ("both", {}, None, 2),
        ("app", {}, "tools", "tools"),
        ("empty", {"VIRTUAL_ENV": "tools"}, "app", "app/venv"),
        ("empty", {"VIRTUAL_ENV": "tools"}, "bare", 2),
    ],
)
def test_one_table_for_all(oldflame, places, tmp_path, current, variables, named, expected):
    oldflame.folder = tmp_path / current
    oldflame.env |= {name: str(tmp_path / value) for name, value in variables.items()}
    taken = taken_by_each(oldflame, named and tmp_path / named, places)
    assert taken == dict.fromkeys(taken, 2 if expected == 2 else str(tmp_path / expected))


def test_named_folder_without_a_python_takes_the_one_that_is_named(oldflame, places, tmp_path):
    oldflame.env["VIRTUAL_ENV"] = str(tmp_path / "tools")
    python = str(tmp_path / "tools/bin/python")
    message = oldflame("fix", "bare", *GTX_780, "--json").message
    assert message.endswith(f"oldflame fix {tmp_path / 'bare'} --python {python}")
    answer = oldflame.json("fix", "bare", "--python", python, *GTX_780, "--dry-run", *places)
    assert (answer["python"], answer["application"]) == (python, "bare")


def test_install_does_not_take_a_folder_inside_an_application_for_its_environment(oldflame, places):
    message = oldflame("install", "--venv", "app/plugins", *GTX_780, "--json").message
    assert message.endswith("is neither an environment nor an empty folder")
