"""How `verify` runs and reports its checks. tests/real has the checks themselves, on PyTorch."""

import json
import shutil
import tomllib

import pytest
from support.card import plug_in_card
from support.hook import place_hook
from support.packages import check_record, contents_of, torch_wheel
from support.program import GTX_780, ROOT
from support.verifying import (
    CARD,
    VERIFY,
    by_id,
    make_environment,
    with_status,
)

pytestmark = pytest.mark.linux_only

GPU_CHECKS = 17  # without the driver's loading, the companions' and the timing


@pytest.fixture
def site_packages(tmp_path):
    return make_environment(tmp_path)


@pytest.fixture
def venv(site_packages):
    return VERIFY


def count_starts(site_packages):
    """Returns a function that says how often torch has been imported since."""
    log = site_packages.parent / "starts"
    source = site_packages / "torch/__init__.py"
    source.write_text(f"open({str(log)!r}, 'a').write('x')\n" + source.read_text())
    return lambda: len(log.read_text())


def suffer(oldflame, **faults):
    oldflame.env |= {"FAKE_TORCH_FAULTS": json.dumps(faults), "OLDFLAME_CHECK_TIMEOUT": "4"}


def test_without_a_gpu_nothing_passes_for_it(oldflame, venv):
    answer = oldflame.json(*venv, *GTX_780)
    assert answer["status"] == "not-run"
    passed = [check["id"] for check in with_status(answer, "passed")]
    assert passed == ["import", "device-code", "cpu"]
    assert len(with_status(answer, "not-run")) == 2 + GPU_CHECKS
    assert "works" not in oldflame(*venv).out
    assert oldflame(*venv, "--require-gpu").status == 1


def test_the_cpu_as_device_never_says_that_a_gpu_works(oldflame, venv):
    oldflame.plug_in(CARD)
    answer = oldflame.json(*venv, "--device", "cpu")
    assert (answer["status"], by_id(answer)["kernels"]["status"]) == ("not-run", "passed")
    assert by_id(answer)["compiled-kernels"]["status"] == "not-run"
    assert not any(check["gpu"] for check in answer["checks"])
    assert "works" not in oldflame(*venv, "--device", "cpu").out
    assert oldflame(*venv, "--device", "cpu", "--require-gpu").status == 1
    assert "--device takes cpu or cuda" in oldflame(*venv, "--device", "tpu", "--json").message


def test_missing_code_fails_without_a_gpu(oldflame, venv):
    (failed,) = with_status(oldflame.json(*venv, "--gpu", "3.0", status=1), "failed")
    assert "3.0" in failed["detail"]
    assert failed["blame"] == "release"


def test_a_failure_ends_with_the_command_to_run_next(oldflame, venv, site_packages, tmp_path):
    python = tmp_path / "env/bin/python"
    failed = oldflame(*venv, "--gpu", "GTX 1080").out
    assert failed.endswith(f"    oldflame fix {python} --gpu 'GTX 1080'\n")
    assert "oldflame fix" not in oldflame(*venv, *GTX_780).out

    shutil.rmtree(site_packages / "torch")
    missing = oldflame(*venv).out
    assert "PyTorch is missing from this Python" in missing
    assert missing.endswith(f"    oldflame doctor --python {python}\n")


def test_each_card_is_checked_in_one_process_that_leaves_nothing(oldflame, site_packages, tmp_path):
    oldflame.plug_in(CARD + ";Tesla K40m|3.5|1023|11441")
    starts = count_starts(site_packages)
    oldflame.env["PYTHONDONTWRITEBYTECODE"] = ""
    before = contents_of(site_packages)
    answer = oldflame.json(*VERIFY)
    assert (answer["status"], starts()) == ("passed", 1)
    assert sum(check["gpu"] is not None for check in answer["checks"]) == 2 * (GPU_CHECKS + 1)
    assert (contents_of(site_packages), contents_of(tmp_path / "cache/tmp")) == (before, {})
    assert "works on the GeForce GTX 780 and Tesla K40m." in oldflame(*VERIFY).out


def test_another_card_proves_nothing(oldflame, venv):
    plug_in_card(oldflame, "gtx1080")
    assert oldflame.json(*venv, *GTX_780, status=1)["status"] == "not-run"


@pytest.mark.parametrize(
    ("operation", "fault", "layer", "blame", "detail"),
    [
        ("flip", "no kernel image is available", "PyTorch", "release", "no kernel image"),
        ("sort", "wrong", "CUB and Thrust", "release", "'sort' differs from the CPU's"),
        ("rfft", "crash", "cuFFT", "release", "Python crashed (Aborted)"),
        ("sort", "hang", "CUB and Thrust", "release", "Python did not answer in time"),
        ("svd", "CUDA out of memory", "GPU memory", "machine", "The card is full"),
        (
            "cumsum",
            "the launch timed out and was terminated",
            "display watchdog",
            "machine",
            "drives a display",
        ),
    ],
)
def test_failure_names_its_layer_and_spares_the_rest(
    oldflame, site_packages, operation, fault, layer, blame, detail
):
    oldflame.plug_in(CARD)
    starts = count_starts(site_packages)
    suffer(oldflame, **{operation: fault})
    answer = oldflame.json(*VERIFY, status=1)
    (failed,) = with_status(answer, "failed")
    assert (failed["layer"], failed["blame"], starts()) == (layer, blame, 2)
    assert detail in failed["detail"]
    assert len(with_status(answer, "passed")) == 3 + GPU_CHECKS


@pytest.mark.parametrize(
    ("faults", "fitness", "conclusion"),
    [
        ({"rfft": "CUFFT_INTERNAL_ERROR"}, "partial", "except that torch.fft and torch.stft fail"),
        ({"conv2d": "crash"}, "partial", "except that the card could not be timed."),
        ({"rfft": "wrong"}, "doubtful", "gives wrong results on the GeForce GTX 780"),
        ({"rfft": "it fails", "sort": "it fails"}, "unfit", "does not work in full"),
    ],
)
def test_only_an_error_in_an_optional_part_leaves_it_worth_keeping(
    oldflame, venv, faults, fitness, conclusion
):
    oldflame.plug_in(CARD)
    suffer(oldflame, **faults)
    assert oldflame.json(*venv, status=1)["fitness"] == fitness
    assert conclusion in " ".join(oldflame(*venv).out.split())


@pytest.mark.parametrize(
    ("code", "card", "ending"),
    [("sm_35", CARD, " --route build"), ("sm_37", "Tesla K80|3.7|102d|11441", "")],
)
def test_wrong_results_from_relabelled_code_lead_to_a_build(oldflame, tmp_path, code, card, ending):
    make_environment(tmp_path, targets=(code,))
    oldflame.plug_in(card)
    suffer(oldflame, sort="wrong")
    assert oldflame(*VERIFY).out.endswith(f"oldflame fix {tmp_path}/env/bin/python{ending}\n")


def test_checks_stop_on_a_card_without_code(oldflame, site_packages):
    starts = count_starts(site_packages)
    suffer(oldflame, tanh="no kernel image is available")
    plug_in_card(oldflame, "gtx680")
    answer = oldflame.json(*VERIFY, status=1)
    assert [check["id"] for check in answer["checks"] if check["gpu"]] == ["containers", "kernels"]
    assert starts() == 1
    assert "has no code for the NVIDIA GeForce GTX 680, so it cannot" in oldflame(*VERIFY).out


@pytest.mark.parametrize(
    ("operation", "fault", "layer", "blame"),
    [
        ("init", "The NVIDIA driver on your system is too old", "driver", "release"),
        ("init", "CUDA unknown error", "driver", "machine"),
        ("init", "crash", "driver", "machine"),
        ("import", "libcudnn.so.8: cannot open shared object file", "loading", "release"),
        ("import", "crash", "loading", "release"),
        ("import", '[WinError 1114] Error loading "lib/c10.dll"', "C++ runtime", "machine"),
        ("import", "[WinError 1455] The paging file is too small", "page file", "machine"),
        (
            "import",
            "Microsoft Visual C++ Redistributable is not installed",
            "C++ runtime",
            "machine",
        ),
    ],
)
def test_failure_to_start_says_whether_another_release_could_help(
    oldflame, venv, operation, fault, layer, blame
):
    oldflame.plug_in(CARD)
    suffer(oldflame, **{operation: fault})
    answer = oldflame.json(*venv, status=1)
    (failed,) = with_status(answer, "failed")
    assert (failed["layer"], failed["blame"]) == (layer, blame)
    assert fault in failed["detail"]
    assert not any(check["gpu"] for check in answer["checks"])


def test_known_failures_name_causes_that_explain_has():
    failures = tomllib.loads((ROOT / "data/failures.toml").read_text())["failures"]
    tables = [tomllib.loads(path.read_text("utf-8")) for path in ROOT.glob("data/errors*.toml")]
    rules = [rule for table in tables for rule in table.get("rules", [])]
    assert {row["cause"] for row in failures} - {rule["cause"] for rule in rules} == set()


@pytest.mark.parametrize(
    ("start", "title"),
    [("import atexit, os; atexit.register(os.abort)", "ends cleanly"), ("", "starts and goes on")],
)
def test_a_crash_outside_any_check_is_a_failure(oldflame, site_packages, start, title):
    source = site_packages / ("torch/__init__.py" if start else "sitecustomize.py")
    dies = "import os, sys; 'checks.py' in ' '.join(sys.orig_argv[:3]) and os.abort()"
    source.write_text(f"{start}\n{source.read_text()}" if start else dies)
    run = oldflame(*VERIFY)
    assert run.status == 1
    assert f"FAILED   loading             Python {title}" in run.out


@pytest.mark.parametrize("value", ["", "-1", "1", "none"])
def test_hidden_cards_are_not_blamed_on_the_driver(oldflame, venv, value):
    plug_in_card(oldflame, "gtx780")
    oldflame.env["CUDA_VISIBLE_DEVICES"] = value
    answer = oldflame.json(*venv, status=1)
    assert answer["status"] == "not-run"
    assert f"CUDA_VISIBLE_DEVICES is set to '{value}'" in answer["why_not_on_gpu"]


@pytest.mark.parametrize("package", ["numpy", "torchvision", "torchaudio"])
def test_a_broken_neighbour_is_named(oldflame, site_packages, package):
    (site_packages / package).mkdir()
    assert oldflame.json(*VERIFY)["status"] == "not-run"  # a leftover folder is no package
    (site_packages / package / "__init__.py").write_text("raise RuntimeError('made for another')")
    (failed,) = with_status(oldflame.json(*VERIFY, status=1), "failed")
    assert (failed["id"], failed["detail"]) == (package, "RuntimeError: made for another")


def test_a_card_that_loses_to_the_processor_is_told_so(oldflame, venv):
    plug_in_card(oldflame, "gt710", mib=1024, taken=612)
    suffer(oldflame, matmul="slow", conv2d="slow")
    (speed,) = oldflame.json(*venv)["speed"]
    assert (speed["gpu"], speed["free_mib"]) == ("NVIDIA GeForce GT 710", 400)
    assert speed["matrix_product"] < 1
    text = " ".join(oldflame(*venv).out.split())
    assert "This card is slower than the processor" in text
    assert "420 MB of its memory is left" in text


def test_a_full_card_is_named_and_no_library_blamed(oldflame, site_packages, tmp_path):
    plug_in_card(oldflame, "gt710", mib=1024, taken=912)
    starts = count_starts(site_packages)
    suffer(oldflame, rfft="cuFFT error: CUFFT_INTERNAL_ERROR")
    run = oldflame(*VERIFY)
    assert (run.status, starts()) == (1, 3)  # it was tried again, with nothing else loaded
    assert "The memory of the NVIDIA GeForce GT 710 is full" in run.out
    assert "The card is full: 100 MiB were free." in run.out
    assert "cufft" not in run.out.lower()
    assert run.out.endswith(f"    oldflame verify --python {tmp_path}/env/bin/python\n")


def test_the_mock_card_gives_no_record_and_no_stamp(oldflame, venv, tmp_path):
    plug_in_card(oldflame, "gtx780")
    for option in (["--report"], ["--stamp", *tmp_path.glob("*.whl")]):
        assert "the mock card" in oldflame.json(*venv, *option, status=2)["error"]["message"]


def test_files_in_the_current_folder_are_not_imported(oldflame, venv, tmp_path):
    for name in ("torch.py", "json.py", "check_layers.py"):
        (tmp_path / name).write_text("raise SystemExit(9)")
    assert oldflame.json(*venv)["torch"] == "2.0.1"


def test_stamp_needs_a_card_and_the_same_files(oldflame, venv, tmp_path):
    (wheel,) = tmp_path.glob("*.whl")
    other = torch_wheel(tmp_path / "other", targets=("sm_35", "sm_50"))
    assert "did not pass on a card" in oldflame(*venv, *GTX_780, "--stamp", wheel).err
    oldflame.plug_in(CARD)
    assert "did not pass on a card" in oldflame(*venv, "--device", "cpu", "--stamp", wheel).err
    assert "is not the installed one" in oldflame(*venv, "--stamp", other).err
    oldflame.json(*venv, "--stamp", wheel)
    check_record(wheel)
    verified = oldflame.json("inspect", wheel)["manifests"][0]["manifest"]["verified"]
    assert (verified["driver"], "GTX 780" in verified["gpu"]) == ("470.256.02", True)


def test_checks_run_with_the_hook(oldflame, site_packages):
    oldflame.plug_in(CARD)
    place_hook(site_packages, "compile", "cudnn", "magma")
    oldflame.env["OLDFLAME_HOOK"] = "0"
    checks = by_id(oldflame.json(*VERIFY))
    assert "your programs will not while OLDFLAME_HOOK=0 is set" in checks["hook"]["detail"]
    assert checks["cudnn-rnn"]["detail"] == "the start-up hook switches it off"
    assert "the hook has the CPU compute it" in checks["linear-algebra"]["detail"]

    (site_packages / "oldflame-hook.pth").write_text("# hook, format 2.\n# switches: magma\n")
    (failed,) = with_status(oldflame.json(*VERIFY, status=1), "failed")
    assert (failed["id"], failed["blame"]) == ("hook", "machine")
