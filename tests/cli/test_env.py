import json
import sys

import pytest
from support.downloads import use_downloads
from support.program import output_of

GTX_660M = ["--gpu", "GTX 660M", "--driver", "426.00", "--os", "windows", "--python", "3.8"]


def variables(answer):
    return {variable["name"]: variable["value"] for variable in answer["variables"]}


def test_forced_build_for_the_gtx_660m(oldflame):
    use_downloads(oldflame)
    assert (
        "CUDA 10.2 needs driver 441.22"
        in oldflame.json("env", *GTX_660M, "--torch", "1.10.0", status=1)["blockers"]
    )
    answer = oldflame.json("build", *GTX_660M, "--torch", "1.10.0", "--force", "--ptx", "--dry-run")
    found = variables(answer)
    assert found["PYTORCH_BUILD_VERSION"] == "1.10.0+cu101.forced"
    assert (found["TORCH_CUDA_ARCH_LIST"], found["USE_NCCL"]) == ("3.0+PTX", "0")
    assert found["CUDA_HOME"] == r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v10.1"
    assert {"setuptools<=59.5", "pyyaml<6", "cmake<4", "numpy<2"} <= set(answer["packages"])
    assert "nobody is known to have compiled it" in " ".join(answer["caveats"])
    assert any(step.startswith("Edit cmake/public/cuda.cmake") for step in answer["steps"])


def test_dry_run_uses_the_magma_that_it_fetches(oldflame):
    arguments = ["build", "--gpu", "GTX 780", "--os", "windows", "--dry-run"]
    answer = oldflame.json(*arguments)
    assert any(step.startswith("Fetch MAGMA") for step in answer["steps"])
    assert variables(answer)["USE_MAGMA"] == "1"
    assert variables(oldflame.json(*arguments, "--no-magma"))["USE_MAGMA"] == "0"


def test_script_gives_each_edit_in_full(oldflame):
    script = oldflame("env", *GTX_660M, "--torch", "1.9.1").out.replace("\r", "")
    assert (
        "rem   Edit torch/utils/cpp_extension.py. torchvision and other extensions would be refused for 3.0.\n"
        "rem     Replace\n"
        "rem       supported_arches = ['3.5',\n"
        "rem     with\n"
        "rem       supported_arches = [  # oldflame added 3.0\n"
        "rem               '3.0', '3.5',\n"
    ) in script


def test_dead_tag_is_replaced(oldflame):
    assert "Clone v1.4.1 of" in oldflame("build", *GTX_660M, "--torch", "1.4.0", "--dry-run").out


@pytest.mark.linux_only
def test_sh_script_keeps_awkward_text(oldflame, tmp_path):
    home = tmp_path / "it's $(touch ran) `a` & é\nb"
    (tmp_path / "env.sh").write_text(oldflame("env", "--gpu", "3.5", "--cuda-home", home).out)
    dump = "import json, os; print(json.dumps(dict(os.environ)))"
    found = json.loads(
        output_of("sh", "-euc", '. ./env.sh; "$0" -c "$1"', sys.executable, dump, cwd=tmp_path)
    )
    assert found["CUDA_HOME"] == str(home)
    assert found["PATH"].startswith(f"{home}/bin:/")
    assert not (tmp_path / "ran").exists()


def test_powershell_script_quotes_every_kind_of_apostrophe(oldflame):
    script = oldflame.json("env", *GTX_660M, "--shell", "powershell", "--set", "A=it's \u2019$x")[
        "script"
    ]
    assert script.startswith("\ufeff# ")
    assert "$env:A = 'it''s \u2019\u2019$x'\n" in script


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["env", "--shell", "csh"], "--shell takes cmd, powershell or sh"),
        (["env", "--set", "A B=1"], "--set takes NAME=VALUE"),
        (["env", "--set", 'A="&calc'], "a batch file cannot hold"),
        (["env", "--enable", "all"], "--enable takes tests, caffe2"),
        (["env", "--jobs", "0"], "--jobs takes a number from 1"),
        (["env", "--route", "official"], "compiles nothing"),
        (["build", "--source", "."], "is not PyTorch's source"),
        (["build", "--develop"], "name that with --source"),
    ],
)
def test_wrong_input(oldflame, arguments, message):
    assert message in oldflame.json(*arguments, *GTX_660M, status=2)["error"]["message"]


@pytest.mark.parametrize("shell", ["sh", "cmd", "powershell"])
def test_script_names_a_secret_and_does_not_print_it(oldflame, shell):
    given = ["--set", "AWS_SECRET_ACCESS_KEY=hush1", "--set", "MIRROR=http://me:hush2@127.0.0.1:1"]
    given += ["--set", "MONKEY=plain", *GTX_660M, "--torch", "1.9.1"]
    script = oldflame("env", "--shell", shell, *given).out
    assert "Set AWS_SECRET_ACCESS_KEY yourself" in script
    assert "Set MIRROR yourself" in script
    assert "plain" in script
    others = [
        oldflame("env", "--json", *given),
        oldflame("build", "--dry-run", "--verbose", *given),
    ]
    assert "hush" not in script + "".join(run.out + run.err for run in others)
