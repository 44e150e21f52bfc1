"""The mock card itself, under each real driver."""

import json
import sys
from pathlib import Path

import pytest
from support.card import card_variables, run_on_card
from support.program import ROOT, output_of

pytestmark = pytest.mark.linux_only
START = "import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))"


def device_files():
    return {*Path("/dev").glob("nvidia*"), *Path("/dev").glob("char/*")}


@pytest.mark.parametrize(
    ("card", "driver", "cc", "loading"),
    [
        ("gtx660m", 418, "3.0", []),
        ("gtx780", 470, "3.5", ["35"]),
        ("k80", 470, "3.7", ["35", "37"]),
        ("gtx960", 535, "5.2", ["50", "52"]),
        ("p100", 535, "6.0", ["60"]),
        ("gtx1080", 470, "6.1", ["60", "61"]),
        ("v100", 535, "7.0", ["70"]),
    ],
)
def test_real_driver_serves_the_card(card, driver, cc, loading):
    run = run_on_card(card, sys.executable, ROOT / "tests/card/ask_driver.py", driver=driver)
    answers = json.loads(run.stdout or pytest.fail(run.stderr))
    assert [sm for sm, status in answers.pop("cubins").items() if status == 0] == loading
    assert (answers.pop("relabelled") == 0) == ("35" in loading)
    assert answers == {"cc": cc, "copies": True, "streams": True, "too_much": 2}


@pytest.mark.parametrize(
    ("card", "driver", "status"),
    [
        ("gtx780", 470, 0),
        ("gtx780", 535, 100),
        ("v100", 535, 0),
        ("none", 470, 100),
        ("none", 535, 100),
    ],
)
def test_driver_starts_only_with_a_card_of_its_own_and_makes_no_device_file(card, driver, status):
    before = device_files()
    assert run_on_card(card, sys.executable, "-c", START, driver=driver).stdout == f"{status}\n"
    assert device_files() == before


def test_unanswered_request_shows():
    ask = "import fcntl; fcntl.ioctl(open('/dev/nvidiactl', 'rb'), 0x46FE, bytes(8))"
    with pytest.raises(AssertionError, match=r"did not answer:\s*request 0xfe"):
        run_on_card("gtx780", sys.executable, "-c", ask)


def test_memory_can_be_set():
    query = ["nvidia-smi", "--query-gpu=memory.total,memory.free", "--format=csv,noheader"]
    variables = card_variables("gt710", mib=1024, taken=300)
    assert output_of(*query, env=variables) == "1024 MiB, 724 MiB\n"
