"""Writes data/on-cards.toml: what real packages do on mock cards, under NVIDIA's real drivers.

It also keeps each different error that they end with, in tests/cli/card_tracebacks.toml. What is
measured already is passed over. Run `./dev card none true` first, which builds the mock card.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("OLDFLAME_PROGRAM", str(ROOT / "build/oldflame"))
TABLE = ROOT / "data/on-cards.toml"
TRACEBACKS = ROOT / "tests/cli/card_tracebacks.toml"
TABLE_HEADER = """\
# Written by scripts/measure_cards.py: what real packages for Linux did on the mock card, under
# NVIDIA's real driver. No kernel ran, so a row says what is loaded, refused and allocated, and
# never what is right.
#
# kind     "retarget" or "lower", if oldflame changed the code first
# refused  the steps of tests/card/try_package.py that ended in an error; "kernels" ends the run
# mib      the card's memory in use after the steps in float32, without the kernel module's share

keys.runs = "package version cuda kind card driver"
defaults.runs = { evidence = "measured", source = "the mock card of tests/card" }
"""
TRACEBACKS_HEADER = """\
# Written by scripts/measure_cards.py: errors of real packages on the mock card, with what they
# printed before. Only the paths are changed. `free` is the MiB that were left on the card.
"""
CARDS = {
    "gtx660m": "3.0",
    "gt710": "3.5",
    "gtx780": "3.5",
    "k80": "3.7",
    "gtx750ti": "5.0",
    "gtx960": "5.2",
    "p100": "6.0",
    "gtx1080": "6.1",
    "v100": "7.0",
}
AFTER_KEPLER = "gtx750ti/535 gtx960/535 p100/535 gtx1080/535 v100/535"
FOR_CUDA_11 = "gt710/470 gtx750ti/470 gtx1080/470"
CUDA_11 = (
    "numpy<2 nvidia-cuda-runtime-cu11==11.7.99 nvidia-cuda-nvrtc-cu11==11.7.99 "
    "nvidia-cublas-cu11==11.10.3.66 nvidia-cudnn-cu11==8.5.0.96 nvidia-cufft-cu11==10.9.0.58 "
    "nvidia-curand-cu11==10.2.10.91"
)
CUDA_12 = (
    "numpy<2 nvidia-cuda-runtime-cu12==12.6.77 nvidia-cuda-nvrtc-cu12==12.6.77 "
    "nvidia-cublas-cu12==12.6.4.1 nvidia-cudnn-cu12==9.5.1.17 nvidia-cufft-cu12==11.3.0.4 "
    "nvidia-curand-cu12==10.3.7.77"
)

Row = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    package: str
    version: str
    cuda: str  # of the libraries that it is given
    machines: str  # each is CARD/DRIVER, or CARD/DRIVER/MIB to leave only so much memory free
    beside: str = "numpy<2"
    kind: str = ""
    conda: str = ""  # what to take from conda-forge instead

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.package, self.version, self.kind]))


OLD_TORCH = "python=3.7 pytorch=1.7.1=cuda102*"
SUBJECTS = [
    Subject("torch", "2.0.1", "11.7", "gt710/470 gtx780/470 gtx780/418 k80/470 gtx750ti/470"),
    Subject("torch", "2.0.1", "11.7", "gtx960/470 gtx1080/470 " + AFTER_KEPLER),
    Subject("torch", "2.0.1", "11.7", "gt710/470 gtx780/470", kind="retarget"),
    Subject("torch", "2.0.1", "11.7", "gt710/470/100 gt710/470/270 gt710/470/380", kind="retarget"),
    Subject("torch", "2.3.1", "12.1", AFTER_KEPLER),
    Subject("torch", "2.7.1", "12.6", "gtx1080/470 gtx780/535 " + AFTER_KEPLER),
    Subject("torch", "2.14.1", "13.0", "gtx1080/535"),
    Subject("torch", "1.7.1", "10.2", "gtx660m/470 gt710/470 gt710/418", conda=OLD_TORCH),
    Subject("torch", "1.7.1", "10.2", "gtx660m/470", kind="lower", conda=OLD_TORCH),
    Subject("ctranslate2", "3.24.0", "11.7", FOR_CUDA_11, "setuptools<70 " + CUDA_11),
    Subject("ctranslate2", "4.6.2", "12.6", AFTER_KEPLER, "setuptools<70 " + CUDA_12),
    Subject("onnxruntime-gpu", "1.18.1", "11.7", FOR_CUDA_11, "onnx==1.16.2 " + CUDA_11),
    Subject("onnxruntime-gpu", "1.23.2", "12.6", AFTER_KEPLER, "onnx==1.16.2 " + CUDA_12),
    Subject("cupy-cuda11x", "13.6.0", "11.7", FOR_CUDA_11, CUDA_11),
    Subject("cupy-cuda12x", "13.6.0", "12.6", "gtx750ti/535 gtx1080/535", CUDA_12),
    Subject("bitsandbytes", "0.42.0", "11.7", "k80/470 gtx750ti/535", "torch==2.0.1 numpy<2"),
    Subject("bitsandbytes", "0.48.2", "12.6", "gtx960/535 gtx1080/535", "torch==2.7.1 numpy<2"),
    Subject("xformers", "0.0.22", "11.7", "k80/470 gtx750ti/535", "torch==2.0.1 numpy<2"),
    Subject("xformers", "0.0.31", "12.6", "gtx1080/535", "torch==2.7.1 numpy<2"),
]


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=sys.stderr)


def make_environment(subject: Subject, folder: Path) -> None:
    if subject.conda:
        os.environ["CONDA_OVERRIDE_CUDA"] = subject.cuda
        run(
            "micromamba", "create", "-yq", "-c", "conda-forge", "-p", folder, *subject.conda.split()
        )
    else:
        uv = Path(sys.executable).with_name("uv")
        wanted = [f"{subject.package}=={subject.version}", *subject.beside.split()]
        run(uv, "venv", "--quiet", "--python", sys.executable, folder)
        run(uv, "pip", "install", "--quiet", "--python", folder, *wanted)
    if subject.kind == "lower":
        run(ROOT / "tests/card/run", "gtx660m", PROGRAM, "retarget", folder, "--to", "3.0")
    elif subject.kind:
        run(PROGRAM, "retarget", folder)


def try_steps(subject: Subject, folder: Path, card: list[str]) -> dict[str, Row]:
    """Each step's `error`, with all that was printed during it, and `mib`."""
    libraries = ":".join(map(str, folder.glob("lib/*/site-packages/nvidia/*/lib")))
    variables = {"LD_LIBRARY_PATH": libraries, "CUPY_CACHE_IN_MEMORY": "1", "OLDFLAME_HOOK": "0"}
    # Each is imported many times, and an environment that was there already is left as it is.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "pyc")}
    program = [str(folder / "bin/python"), str(ROOT / "tests/card/try_package.py"), subject.package]
    steps: dict[str, Row] = {}
    printed = ""
    while "\n@end" not in printed and not steps.get("kernels", {}).get("error"):
        printed = subprocess.run(
            [str(ROOT / "tests/card/run"), *card, *program, *steps],
            env=os.environ | variables,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        ).stdout
        has_got_on = "\n@step " in printed or "\n@end" in printed
        if not has_got_on or re.search("card: unanswered|\nTimeout", printed):
            raise RuntimeError(f"{subject.name} could not be measured:\n{printed}")
        for part in printed.split("\n@step ")[1:]:
            name, _, rest = part.partition("\n")
            said, _, outcome = rest.partition("\n@outcome ")
            if not outcome:
                steps[name] = {"error": said.strip() or "It crashed.", "mib": 0}
                continue
            steps[name] = json.loads(outcome.splitlines()[0])
            if steps[name]["error"]:
                steps[name]["error"] = (said + steps[name]["error"]).strip()
    return steps


def gist(error: str) -> str:
    """Its last line that names an error, without the numbers that differ from run to run."""
    named = [line for line in error.splitlines() if re.search(r"\w*(Error|Exception):", line)]
    return re.sub(r"\d+", "", (named or error.splitlines())[-1])[:120]


def measure(subject: Subject, machine: str, folder: Path, errors: list[Row]) -> Row | None:
    card, driver, *free = machine.split("/")
    options = ["--mib", "1024", "--taken", str(1024 - int(free[0]))] if free else []
    steps = try_steps(subject, folder, ["--driver", driver, *options, card])
    row: Row = {"package": subject.package, "version": subject.version, "cuda": subject.cuda}
    row |= {"kind": subject.kind} if subject.kind else {}
    row |= {"card": card, "cc": CARDS[card], "driver": driver}
    refused = {name: step["error"] for name, step in steps.items() if step["error"]}
    for name, error in refused.items():
        if free and "16" in name:
            continue  # that would be refused with any amount
        text = re.sub(r"\x1b\[[\d;]*m", "", error).replace(str(folder), "/home/user/app/venv")
        text = text.replace(str(ROOT / "tests/card"), "/home/user/app")
        about = row | {"step": name} | ({"free": int(free[0])} if free else {}) | {"log": text}
        seen = [(other["package"], other.get("free"), gist(other["log"])) for other in errors]
        if (subject.package, about.get("free"), gist(text)) not in seen:
            errors.append(about)
    if free:
        return None
    row["refused"] = " ".join(refused)
    if "kernels" not in refused:
        usual = [name for name in steps if name == "kernels" or name.startswith("float32")]
        row["mib"] = max(steps[name]["mib"] for name in usual)
    return row


def is_about(row: Row, subject: Subject, machine: str) -> bool:
    name = "-".join(filter(None, [row["package"], row["version"], row.get("kind")]))
    place = "/".join(str(row[key]) for key in ("card", "driver", "free") if key in row)
    return (name, place) == (subject.name, machine)


def fields(row: Row) -> list[str]:
    return [f"{key} = {json.dumps(value)}" for key, value in row.items() if value != ""]


def save(runs: list[Row], errors: list[Row]) -> None:
    lines = "".join(f"  {{ {', '.join(fields(row))} }},\n" for row in runs)
    TABLE.write_text(f"{TABLE_HEADER}\nruns = [\n{lines}]\n")
    text = TRACEBACKS_HEADER
    for error in errors:
        about = "\n".join(fields(error | {"log": ""}))
        text += f"\n[[errors]]\n{about}\nlog = '''\n{error['log'].strip()}\n'''\n"
    TRACEBACKS.write_text(text)


def read(path: Path, key: str) -> list[Row]:
    return list(tomllib.loads(path.read_text()).get(key, [])) if path.exists() else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the environments, with 10 GB free")
    parser.add_argument("only", nargs="*", help="names like torch-2.0.1-retarget; else all")
    arguments = parser.parse_args()
    runs, errors = read(TABLE, "runs"), read(TRACEBACKS, "errors")
    for subject in SUBJECTS:
        machines = [
            machine
            for machine in subject.machines.split()
            if not any(is_about(row, subject, machine) for row in runs + errors)
        ]
        if not machines or (arguments.only and subject.name not in arguments.only):
            continue
        folder = arguments.work.absolute() / subject.name
        was_there = folder.exists()
        if not was_there:
            make_environment(subject, folder)
        for machine in machines:
            print(subject.name, machine, file=sys.stderr)
            if row := measure(subject, machine, folder, errors):
                runs.append(row)
            save(runs, errors)
        if not was_there:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
