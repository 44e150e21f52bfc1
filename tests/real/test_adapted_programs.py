"""After one `install` on a mock card of 2 GB, programs that use bfloat16 give the CPU's answers."""

import json
import shutil
import sys

import pytest
from support.card import plug_in_card, run_on_card
from support.hook import place_hook
from support.program import ROOT, Program, output_of

PROGRAMS = [ROOT / "tests/real/adapted_programs.py"]
NAMES = ["language_model", "whisper", "unet", "vae"]
DRIVERS = {"gtx780": 470, "gtx960": 535, "gtx1080": 535}


@pytest.fixture(scope="module", params=DRIVERS)
def card(request):
    return request.param


@pytest.fixture(scope="module")
def python(card, mirror, tmp_path_factory):
    folder = tmp_path_factory.mktemp(card)
    oldflame = Program(folder)
    plug_in_card(oldflame, card, DRIVERS[card], mib=2048, values=True)
    where = ["--python", sys.executable, "--venv", "env"]
    oldflame.json("install", "--yes", *mirror, *where, "transformers", "diffusers")
    yield folder / "env/bin/python"
    shutil.rmtree(folder)


def assert_only_rounding(output):
    found = json.loads(output.splitlines()[-1])
    assert list(found) == NAMES
    for name, figures in found.items():
        assert figures["error"] < min(0.1, 1.5 * figures["cpu"]), (name, figures)


def test_programs_run_on_the_card(card, python):
    run = run_on_card(
        card, python, *PROGRAMS, "cuda", *NAMES, driver=DRIVERS[card], mib=2048, values=True
    )
    assert run.returncode == 0, run.stderr
    assert_only_rounding(run.stdout)


def test_the_adaptations_own_values_serve_them(python):
    """On the mock card the CPU overwrites what an adapted product or convolution has computed."""
    without_hook = ["env", "OLDFLAME_HOOK=0", python, "-B"]
    assert_only_rounding(output_of(*without_hook, *PROGRAMS, "kepler", *NAMES))


def test_transformers_does_without_flash_attention(card, python):
    program = """
import flash_attn, importlib.metadata, transformers as hub
config = hub.LlamaConfig(hidden_size=16, num_attention_heads=2, num_hidden_layers=1, vocab_size=9)
model = hub.AutoModel.from_config(config, attn_implementation="flash_attention_2")
print(model.config._attn_implementation, importlib.metadata.version("flash-attn"))
"""
    asked = {"OLDFLAME_HOOK": "+flash_attn"}
    run = run_on_card(card, python, "-c", program, driver=DRIVERS[card], env=asked)
    assert run.stdout.split() == ["eager" if card == "gtx780" else "sdpa", "2.5.9"], run.stderr
    unasked = run_on_card(card, python, "-c", "import flash_attn", driver=DRIVERS[card])
    assert "No module named 'flash_attn'" in unasked.stderr


def test_ctranslate2_gets_a_compute_type_that_the_card_has(tmp_path):
    output_of(sys.executable, "-m", "venv", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    output_of(python, "-m", "pip", "install", "--quiet", "ctranslate2", "nvidia-cublas-cu12")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    cublas = [f"nvidia/cublas/lib/lib{name}.so.12" for name in ("cublasLt", "cublas")]
    place_hook(site, "ctranslate2", libraries={"ctranslate2": cublas})
    trial = [python, ROOT / "tests/real/ctranslate2_trial.py", tmp_path / "model"]
    alone = run_on_card("gtx1080", *trial, driver=535, env={"OLDFLAME_HOOK": "0"})
    assert "Requested float16 compute type" in alone.stderr
    run = run_on_card("gtx1080", *trial, driver=535)
    assert run.stdout.split() == ["float32", "float32", "int8_float32", "int8_float32", "found"]
    assert "oldflame: CTranslate2 has no float16 on this GPU, so it uses float32." in run.stderr
