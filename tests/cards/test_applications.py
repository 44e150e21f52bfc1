"""Real applications with their models on `cuda`, in what one command installs on a mock card."""

import pytest
from support.card import plug_in_card
from support.installing import BASE_PYTHON
from support.real_applications import EXPECTED, do_real_work


@pytest.mark.parametrize("application", EXPECTED)
@pytest.mark.parametrize(("card", "driver"), [("gtx780", 470), ("gtx1080", 535)])
def test_application_works_on_the_card(oldflame, mirror, tmp_path, card, driver, application):
    plug_in_card(oldflame, card, driver, values=True)
    with_reader_of_weights = ["openai-whisper", "huggingface_hub", "safetensors"]
    packages = with_reader_of_weights if application == "whisper" else [application]
    target = ["--venv", "env", "--python", BASE_PYTHON, "--yes", "--no-sweep"]
    answer = oldflame.json("install", *packages, *target, *mirror)
    assert answer["verify"]["status"] == "passed"
    printed = do_real_work(answer["python"], application, tmp_path, "cuda", oldflame.env)
    assert EXPECTED[application] in printed
