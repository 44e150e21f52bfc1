"""What `explain` prints for a log from this machine is what `fix` then does."""

import shlex

import pytest
from support.installing import SITE, frozen, make_venv
from support.packages import contents_of, torch_wheel
from support.program import output_of

pytestmark = pytest.mark.linux_only
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "535.183.01"]


def pytorch(folder, version="2.7.1+cu126", cuda="12.6", target="sm_60"):
    source = f"__version__ = '{version}'\ncuda = '{cuda}'\n".encode()
    return torch_wheel(folder, version, (target,), extra={"torch/version.py": source})


@pytest.fixture
def explain(oldflame, tmp_path):
    """The first finding for an error that was raised in a file of that environment."""

    def run(venv, file, error):
        frame = f'  File "{venv / SITE / file}", line 1, in <module>'
        (tmp_path / "error.txt").write_text(f"{frame}\n{error}\n")
        return oldflame.json("explain", "error.txt", *GTX_1080)["findings"][0]

    return run


@pytest.fixture
def follow(oldflame, index):
    def run(finding):
        program, *arguments = shlex.split(finding["command"])
        assert program == "oldflame"
        answer = oldflame.json(*arguments, "--yes", "--torch-index", f"{index.url}/whl")
        assert finding["remedy"] in [cured["remedy"] for cured in answer["cured"]]
        return answer

    return run


def test_variable_is_set_and_goes_with_undo(oldflame, explain, follow, index, tmp_path):
    pytorch(index.folder / "whl/cu126/torch")
    venv = make_venv(tmp_path / "env", pytorch(tmp_path))
    before = contents_of(venv)
    error = ("torch/serialization.py", "_pickle.UnpicklingError: Weights only load failed.")
    follow(explain(venv, *error))
    code = "import os; print(os.environ['TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD'])"
    assert output_of(venv / "bin/python", "-B", "-c", code) == "1\n"
    assert "in place there now" in explain(venv, *error)["summary"]
    oldflame.json("fix", venv, "--undo", "--yes")
    assert contents_of(venv) == before


def test_package_that_only_the_log_blames_steps_back(oldflame, explain, follow, index, tmp_path):
    pytorch(index.folder / "whl/cu126/torch", "2.14.1+cu126")
    index.add("kernels", "1.0", {"kernels/__init__.py": b""})
    newer = index.add("kernels", "2.0", {"kernels/__init__.py": b""})
    venv = make_venv(tmp_path / "env", pytorch(tmp_path, "2.14.1+cu126"), newer)
    error = "AttributeError: module 'torch.nn' has no attribute 'Later'"
    finding = explain(venv, "kernels/__init__.py", error)
    assert (finding["remedy"]["package"], finding["remedy"]["version"]) == ("kernels", "<2.0")
    follow(finding)
    assert "kernels==1.0" in frozen(venv)
    oldflame.json("fix", venv, "--undo", "--yes")
    assert "kernels==2.0" in frozen(venv)


def test_release_is_the_one_that_the_application_pins(explain, follow, index, tmp_path):
    for release in ("2.8.0", "2.14.1"):
        pytorch(index.folder / "whl/cu126/torch", f"{release}+cu126")
    venv = make_venv(tmp_path / "app/venv", pytorch(tmp_path, "2.14.1+cu130", "13.0", "sm_75"))
    (tmp_path / "app/requirements.txt").write_text("torch==2.8.0\n")
    finding = explain(venv, "torch/nn/functional.py", "RuntimeError: no kernel image is available")
    assert finding["remedy"]["version"] == "2.8.0"
    assert follow(finding)["route"]["torch"] == "2.8.0"
