"""Real applications on what one command installs, and `fix` on a real, too new PyTorch."""

import os
import shutil

import pytest
from support.card import card_variables
from support.installing import BASE_PYTHON, UV, frozen
from support.packages import contents_of
from support.program import GTX_780, output_of
from support.real_applications import EXPECTED, do_real_work

GTX_1080 = ["--gpu", "GTX 1080", "--driver", "580.95.05"]
GTX_960 = ["--gpu", "GTX 960", "--driver", "580.95.05"]
APPLICATIONS = ["openai-whisper", "transformers", "ultralytics", "demucs"]


def assert_serves(oldflame, folder, card):
    """cuSPARSELt comes with every recent PyTorch, and is for Ampere and later alone."""
    answer = oldflame.json("inspect", folder, *card)
    assert answer["verdict"] in ("runs", "partial")
    assert {file["layer"] for file in answer["files"] if file["verdict"] == "no"} <= {"cuSPARSELt"}


@pytest.fixture(scope="module", params=[GTX_780, GTX_1080], ids=["gtx780", "gtx1080"])
def environment(request, oldflame, mirror):
    folder = oldflame.folder / "applications"
    target = ["--venv", folder, "--python", BASE_PYTHON, "--yes"]
    answer = oldflame.json("install", *APPLICATIONS, *request.param, *target, *mirror)
    print(answer["route"]["torch"], answer["held_back"], answer["notes"])
    yield folder, request.param
    shutil.rmtree(folder)


@pytest.mark.parametrize("application", EXPECTED)
def test_application_does_real_work(environment, application, tmp_path):
    folder, _ = environment
    assert EXPECTED[application] in do_real_work(folder / "bin/python", application, tmp_path)


def test_plain_pip_install_leaves_it_working(oldflame, environment):
    folder, card = environment
    upgrades = ["--upgrade", "torch", "torchvision", "torchaudio", "numpy", "timm"]
    output_of(folder / "bin/pip", "install", "--no-compile", *upgrades)
    assert_serves(oldflame, folder, card)
    output_of(folder / "bin/python", "-c", "import timm, torch, torchaudio; torch.ones(1).numpy()")


def test_fix_repairs_the_newest_release_and_undoes_every_byte(oldflame, mirror):
    application = oldflame.folder / "application"
    output_of(BASE_PYTHON, "-m", "venv", application / "venv")
    (application / "requirements.txt").write_text("torch\ntorchvision\n")
    wanted = ["torch==2.16.0", "torchvision"]
    output_of(UV, "pip", "install", "--python", application / "venv", *wanted, env=os.environ)
    before = contents_of(application)
    assert oldflame.json("inspect", application, *GTX_1080, status=1)["verdict"] == "no"

    answer = oldflame.json("fix", application, *GTX_1080, "--yes", *mirror)
    assert_serves(oldflame, application, GTX_1080)
    assert (
        output_of(answer["python"], "-B", "-m", "pip", "check") == "No broken requirements found.\n"
    )

    oldflame.json("fix", application, "--undo")
    assert contents_of(application) == before


@pytest.fixture
def venv(oldflame):
    folder = oldflame.folder / "one application/venv"
    yield folder
    shutil.rmtree(folder.parent, ignore_errors=True)


def install_anew(oldflame, venv, *arguments):
    answer = oldflame.json("install", *arguments, "--venv", venv, "--python", BASE_PYTHON, "--yes")
    print(answer["held_back"], answer["notes"])
    return answer


@pytest.mark.parametrize(("card", "mock"), [(GTX_960, "gtx960"), (GTX_1080, "gtx1080")])
def test_faster_whisper_transcribes_without_pytorch(oldflame, mirror, venv, tmp_path, card, mock):
    install_anew(oldflame, venv, "faster-whisper", *card, *mirror)
    python = venv / "bin/python"
    assert not [line for line in frozen(venv) if line.startswith("torch")]
    assert output_of(python, "-m", "pip", "check") == "No broken requirements found.\n"
    assert "good morning" in do_real_work(python, "faster_whisper", tmp_path)
    # The mock card runs no kernel. This shows that the driver takes the code, and that NVIDIA's
    # libraries are found.
    on_card = card_variables(mock, 535, base=os.environ)
    encoded = do_real_work(python, "ctranslate2", tmp_path, "cuda", os.environ | on_card)
    assert encoded == "[1, 1500, 384] on cuda"


def test_whisperx_loads_its_models_and_transcribes(oldflame, mirror, venv, tmp_path):
    install_anew(oldflame, venv, "whisperx", *GTX_1080, *mirror)
    assert "good morning" in do_real_work(venv / "bin/python", "whisperx", tmp_path)


def test_kornia_finds_edges_on_kepler(oldflame, mirror, venv, tmp_path):
    answer = install_anew(oldflame, venv, "kornia", *GTX_780, *mirror)
    assert do_real_work(venv / "bin/python", "kornia", tmp_path) == "a border"
    (held,) = [held for held in answer["held_back"] if held["package"] == "kornia"]
    assert f"kornia<={held['version']}" in (venv / "oldflame-constraints.txt").read_text()


def test_fix_mends_what_a_plug_in_broke(oldflame, mirror, venv, tmp_path):
    """The newest torchao needs a newer PyTorch, and transformers imports it if it is there."""
    output_of(BASE_PYTHON, "-m", "venv", venv)
    wanted = ["torch==2.7.1", "diffusers", "peft", "torchao"]
    output_of(UV, "pip", "install", "--python", venv, *wanted, env=os.environ)
    answer = oldflame.json("fix", venv, *GTX_1080, "--yes", *mirror)
    print(answer["held_back"], answer["notes"])
    assert {"torch==2.7.1"} < set(frozen(venv))
    assert "torchao" in [held["package"] for held in answer["held_back"]]
    assert do_real_work(venv / "bin/python", "diffusers", tmp_path) == "192 values"
