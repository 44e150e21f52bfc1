import random
import re
import tomllib

import pytest
from support.program import ROOT

WORDINGS = tomllib.loads((ROOT / "tests/cli/wordings.toml").read_text(encoding="utf-8"))
WHOLE_LOGS = tomllib.loads((ROOT / "tests/cli/whole_logs.toml").read_text(encoding="utf-8"))
REPORTS = tomllib.loads((ROOT / "tests/cli/reports.toml").read_text(encoding="utf-8"))
TOO_OLD = """loading the model, für Zoë
C:\\Users\\Zoe\\env\\lib\\site-packages\\torch\\cuda\\__init__.py:123: UserWarning:
    Found GPU0 NVIDIA GeForce GTX 780 Ti which is of cuda capability 3.5.
    PyTorch no longer supports this GPU because it is too old.
RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED
"""
HEALTHY = """-- Found CUDA: /usr/local/cuda (found version "11.8")
-- Performing Test HAS_WERROR_FORMAT - Success
-- Looking for sgemm_ - not found
-- Could NOT find MKL (missing: MKL_LIBRARIES)
--   USE_CUDA              : ON
nvcc warning : The 'compute_35' architecture is deprecated, and may be removed in a future release
[7/9] Building CXX object c10/CMakeFiles/c10.dir/util/Exception.cpp.o
[8/9] Building CXX object caffe2/CMakeFiles/torch_cpu.dir/frontend/error_report.cpp.o
UserWarning: 1Torch was not compiled with flash attention.
epoch 1: validation error: 0.02, 0 workers killed
    0 Error(s)
Successfully installed torch-1.13.1+cu118
"""


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def wrapped(width):
    return each_line(
        lambda line: "\n".join(line[i : i + width] for i in range(0, len(line), width))
    )


SAVED = {
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "code page": lambda text: text.encode("cp850", errors="replace"),
    "colours": each_line(lambda line: "\x1b[1;31m" + line.replace(" ", "\x1b[0m\x1b[K ")),
    "CI": each_line(lambda line: "2026-01-02T03:04:05.6789Z " + line),
    "journal": each_line(lambda line: "Jan  2 03:04:05 host python[12]: " + line),
    "forum": each_line(
        lambda line: "> >     " + line.replace("'", "\u2019").replace("  ", "\xa0 ")
    ),
    "wrapped at 80": wrapped(80),
    "wrapped at 47": wrapped(47),
    "one word a line": each_line(lambda line: line.replace(" ", "\n")),
}


@pytest.fixture
def explain(oldflame):
    def run(log, *options, status=0):
        (oldflame.folder / "log.txt").write_bytes(log if isinstance(log, bytes) else log.encode())
        return oldflame.json("explain", "log.txt", *options, status=status)

    return run


@pytest.mark.linux_only
def test_every_cause_in_each_wording(explain):
    parts = [tomllib.loads(part.read_text()) for part in ROOT.glob("data/errors-*.toml")]
    wrong = {}
    assert set(WORDINGS) == {rule["cause"] for part in parts for rule in part.get("rules", [])}
    for cause, logs in WORDINGS.items():
        for log in logs:
            card, _, rest = log.partition("\n")
            text, options = (rest, ["--gpu", card[1:]]) if log[0] == "@" else (log, [])
            findings = explain(wrapped(80)(text), *options)["findings"]
            if [finding["cause"] for finding in findings] != [cause]:
                wrong[log] = [finding["cause"] for finding in findings]
            assert all(finding["summary"] and finding["fix"] for finding in findings), log
    assert wrong == {}


@pytest.mark.parametrize("name", WHOLE_LOGS)
def test_whole_log(explain, name):
    case = WHOLE_LOGS[name]
    answer = explain(case["log"], *case.get("options", []))
    assert [finding["cause"] for finding in answer["findings"]] == case["causes"]
    first = answer["findings"][0]
    text = f"{first['summary']} {first['fix']}"
    assert answer["place"]["kind"] == case.get("place", answer["place"]["kind"])
    assert first["library"] == case.get("library", first["library"])
    assert re.fullmatch(case.get("command", ".*"), first["command"] or "")
    assert [wanted for wanted in case.get("says", []) if not re.search(wanted, text)] == []
    assert [wrong for wrong in ["torch-env", *case.get("never", [])] if wrong in text] == []


@pytest.mark.linux_only
@pytest.mark.parametrize("name", REPORTS)
def test_public_report(explain, name):
    report = REPORTS[name]
    first = explain(report["log"], *report.get("options", []))["findings"][0]
    assert first["cause"] == report["cause"]
    text = f"{first['summary']} {first['fix']}"
    assert [said for said in report.get("says", []) if not re.search(said, text, re.I)] == []


@pytest.mark.parametrize(("system", "can_go_on"), [("windows", False), ("linux", True)])
def test_a_newer_toolkit_is_advised_only_where_one_serves_the_card(explain, system, can_go_on):
    log = """-- Caffe2: CUDA detected: 10.1
CMake Error at cmake/public/cuda.cmake:42 (message):
  PyTorch requires CUDA 10.2 or above.
"""
    (finding,) = explain(log, "--gpu", "GTX 660M", "--os", system)["findings"]
    assert ("Use a newer toolkit" in finding["fix"]) == can_go_on
    assert ("No newer toolkit serves this card" in finding["fix"]) != can_go_on
    assert "The newest that takes CUDA 10.1 is 1.9" in finding["fix"]


def test_path_that_the_encoding_spoilt_is_not_put_into_a_command(explain):
    log = TOO_OLD.replace("Zoe", "Zoë")
    assert explain(log)["findings"][0]["command"] == 'oldflame fix "C:\\Users\\Zoë\\env"'
    assert explain(log.encode("cp850"))["findings"][0]["command"] == "oldflame fix"


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(explain, way):
    (plain,) = explain(TOO_OLD)["findings"]
    assert (plain["line"], plain["line_number"]) == (
        "PyTorch no longer supports this GPU because it is too old.",
        4,
    )
    assert "GTX 780 Ti" in plain["summary"]
    (found,) = explain(SAVED[way](TOO_OLD))["findings"]
    assert (found["cause"], found["fix"]) == (plain["cause"], plain["fix"])


def test_fix_is_for_this_card_and_options_outweigh_the_log(explain):
    assert "2.3.1 for CUDA 11.8" in explain(TOO_OLD)["findings"][0]["fix"]
    assert "CUDA 12.6" in explain(TOO_OLD, "--gpu", "GTX 960")["findings"][0]["fix"]
    assert (
        "CUDA 11.8"
        in explain("nvcc fatal : Unsupported gpu architecture 'compute_35'")["findings"][0]["fix"]
    )


def test_root_cause_comes_before_what_follows_from_it(explain):
    log = "RuntimeError: No CUDA GPUs are available\nRuntimeError: Numpy is not available\nThe NVIDIA driver on your system is too old (found version 10010)."
    assert [finding["cause"] for finding in explain(log)["findings"]] == [
        "driver-too-old-for-wheel",
        "numpy-2-abi",
    ]


def test_healthy_log_yields_nothing(explain):
    answer = explain(HEALTHY)
    assert (answer["findings"], answer["first_error"]) == ([], None)


@pytest.mark.parametrize(
    "error",
    [
        "a.cpp:3:1: error: expected ';'",
        "a.cpp(3): Fehler C2143: Syntaxfehler",
        "KeyError: 'x'",
        "worker exited with code 3",
        "[E] no such engine",
    ],
)
def test_unknown_cause_shows_the_first_real_error(explain, error):
    answer = explain(f"{HEALTHY}FAILED: a.o\n{error}\nb.cpp:1:1: error: later\n", status=1)
    assert (answer["findings"], answer["first_error"]) == ([], {"line": error, "line_number": 14})


@pytest.mark.parametrize("separator", ["\n", " "])
def test_cause_is_found_anywhere_in_a_long_log(explain, separator):
    chance = random.Random(5)
    for _ in range(4):
        count = chance.randrange(15_400, 15_700)
        filler = "".join(f"compiling file {n % 10}{separator}" for n in range(count))
        (finding,) = explain(f"{filler}Torch not compiled with CUDA enabled{separator}{filler}")[
            "findings"
        ]
        assert "TorchnotcompiledwithCUDA" in finding["line"].replace(" ", "")
        assert finding["cause"] == "cpu-only-wheel"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ModuleNotFoundError: No module named 'torch'", "no-pytorch"),
        ("GPU: Tesla K40c\nRuntimeError: GET was unable to find an engine", "gpu-out-of-memory"),
        (
            "x.py:9: the program is here\nSystemError: update your driver",
            "driver-too-old-for-wheel",
        ),
    ],
)
def test_single_lines_count_in_the_middle_of_a_long_log(explain, line, cause):
    filler = "".join(f"compiling file {number}\n" for number in range(20_000))
    (finding,) = explain(f"{filler}{line}\n{filler}")["findings"]
    assert (finding["cause"], finding["line_number"]) == (cause, 20_001 + line.count("\n"))


@pytest.mark.parametrize(
    ("log", "remedy"),
    [
        ("torch: 2.9.1+cu130\nno kernel image is available", ("replace-torch", "torch", "2.9.1")),
        ("RuntimeError: Numpy is not available", ("change-packages", "numpy", "<2")),
        ("UnpicklingError: Weights only load failed", ("set-launch", None, None)),
        (
            "torch._dynamo: too old to be supported by the triton GPU compiler",
            ("adapt", None, None),
        ),
    ],
)
def test_remedy_is_a_value(explain, log, remedy):
    found = explain(log, "--gpu", "GTX 1080")["findings"][0]["remedy"]
    assert (found["kind"], found["package"], found["version"]) == remedy


def test_unknown_compile_error_is_called_one(oldflame):
    run = oldflame("explain", "scan.cu(12): error: expected a declaration", "--gpu", "GTX 1080")
    assert (run.status, run.out.startswith("A compiler stopped")) == (1, True)


def test_rules_made_for_the_last_release_keep_working(oldflame, explain):
    rule = """parts = "errors-facts.toml"
[[rules]]
cause = "mine"
source = "a test"
patterns = "it broke"
when = "cc<7.0 torch_fit=card-too-old"
summary = "It is the {card}."
fix = "{route}"
"""
    oldflame.use_data({"errors.toml": rule})
    log = "torch: 2.9.1+cu130\nit broke\nRuntimeError: Numpy is not available"
    first, second = explain(log, "--gpu", "GTX 1080")["findings"]
    assert (first["cause"], first["command"]) == ("mine", "oldflame fix")
    assert "2.9.1 for CUDA 12.6" in first["fix"]
    assert second["cause"] == "numpy-2-abi"
    oldflame.use_data({"errors.toml": rule + 'remedy = "reboot"\n'})
    assert "'reboot' is no remedy" in explain(log, status=2)["error"]["message"]


def test_reads_standard_input(oldflame):
    assert "no code for the GeForce GTX 780 Ti" in oldflame("explain", "-", typed=TOO_OLD).out


@pytest.mark.parametrize(
    "words",
    [
        ["AssertionError: Torch not compiled with CUDA enabled"],
        ["Torch", "not", "compiled", "with", "CUDA", "enabled"],
        ["x" * 5000 + "\nTorch not compiled with CUDA enabled"],
    ],
)
def test_message_itself_is_the_argument(oldflame, words):
    assert oldflame.json("explain", *words)["findings"][0]["cause"] == "cpu-only-wheel"


@pytest.mark.parametrize("name", ["eror.txt", "my illegal instruction.log", "logs/today"])
def test_mistyped_file_is_no_message(oldflame, name):
    assert name.split("/")[-1] in oldflame.json("explain", name, status=2)["error"]["message"]


def test_words_that_are_no_error_are_not_called_healthy(oldflame):
    assert (
        "neither a file nor" in oldflame.json("explain", "it is slow", status=2)["error"]["message"]
    )


def test_binary_file_is_refused(explain):
    assert (
        "is not text"
        in explain(b"\x89PNG\r\n" + random.Random(1).randbytes(5000), status=2)["error"]["message"]
    )


def test_newer_data_needs_no_new_executable(oldflame, explain):
    rule = '[[rules]]\ncause = "new"\nsource = "a test"\npatterns = "so (\\\\d+) wrong"\nsummary = "It is {value}."\nfix = "Mend it."\n'
    oldflame.use_data({"errors.toml": (ROOT / "data/errors.toml").read_text() + rule})
    assert explain("So 12 wrong")["findings"][0]["summary"] == "It is 12."
    oldflame.use_data({"errors.toml": "[[rules]]\n"})
    assert "errors.toml" in explain("", status=2)["error"]["message"]
