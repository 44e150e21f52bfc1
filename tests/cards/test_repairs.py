"""`fix` and `verify` on real PyTorch, with no card described. The CPU supplies the values."""

import pytest
from support.card import plug_in_card
from support.card_application import make_application, start_program
from support.verifying import by_id, with_status

NO_CODE, OLD_DRIVER = "no kernel image is available", "driver on your system is too old"


@pytest.mark.parametrize(
    ("card", "driver", "installed", "error", "kind", "torch"),
    [
        ("gt710", 470, "2.0.1", NO_CODE, "retarget", "2.0.1"),
        ("gtx780", 470, "2.7.1", OLD_DRIVER, "retarget", "2.0.1"),
        ("k80", 470, "2.7.1", OLD_DRIVER, "official", "2.0.1"),
        ("gtx750ti", 470, "2.7.1", OLD_DRIVER, "official", "2.0.1"),
        ("gtx960", 535, "2.14.1", OLD_DRIVER, "official", "2.7.1"),
        ("gtx1080", 470, "2.7.1", OLD_DRIVER, "official", "2.0.1"),
        ("p100", 535, "2.8.0", NO_CODE, "official", "2.7.1"),
        ("v100", 470, "2.7.1", OLD_DRIVER, "official", "2.0.1"),
        ("v100", 535, "2.14.1", OLD_DRIVER, "official", None),
    ],
)
def test_from_the_real_error_to_a_running_program(
    oldflame, mirror, card, driver, installed, error, kind, torch
):
    python = make_application(oldflame, f"torch=={installed}", "numpy<2")
    assert error in start_program(python, card, driver).stderr
    plug_in_card(oldflame, card, driver, values=True)
    answer = oldflame.json("fix", "app", "--yes", "--no-sweep", *mirror)
    assert (answer["route"]["kind"], answer["verify"]["status"]) == (kind, "passed")
    assert torch in (None, answer["route"]["torch"])
    assert start_program(python, card, driver, values=True).stdout == "as on the CPU\n"


def test_the_sweep_after_relabelling_finds_nothing_wrong_with_true_values(oldflame, mirror):
    """PyTorch's host code is real here, and in 2.0.1 its two devices differ on aminmax's shape."""
    make_application(oldflame, "torch==2.0.1", "numpy<2")
    plug_in_card(oldflame, "gtx780", values=True)
    sweep = by_id(oldflame.json("fix", "app", "--yes", *mirror)["verify"])["operators"]
    assert sweep["status"] == "passed"
    assert int(sweep["detail"].split()[0]) > 550


def test_wrong_values_from_relabelled_code_lead_to_a_build(oldflame, mirror):
    """Without the CPU's values, every result on the mock card is wrong."""
    python = make_application(oldflame, "torch==2.0.1", "numpy<2")
    plug_in_card(oldflame, "gtx780")
    answer = oldflame.json("fix", "app", "--yes", *mirror, status=3)
    assert [attempt["kind"] for attempt in answer["failed_attempts"]] == ["retarget"]
    assert "build" in answer["error"]["message"]
    assert NO_CODE in start_program(python, "gtx780", 470).stderr


@pytest.mark.parametrize("free", [100, 380])
def test_a_full_card_is_named(oldflame, free):
    make_application(oldflame, "torch==2.0.1", "numpy<2")
    oldflame.json("retarget", "app/venv")
    plug_in_card(oldflame, "gt710", mib=1024, taken=1024 - free, values=True)
    answer = oldflame.json("verify", "--venv", "app/venv", status=1)
    assert {check["layer"] for check in with_status(answer, "failed")} == {"GPU memory"}


def test_the_sweep_has_pytorchs_database_without_packaging(oldflame):
    python = make_application(oldflame, "torch==2.7.1", "numpy")
    assert not list(python.parent.parent.glob("lib/*/site-packages/packaging"))
    answer = oldflame.json("verify", "--venv", "app/venv", "--thorough", "--device", "cpu")
    assert by_id(answer)["operator-database"]["status"] == "passed"
