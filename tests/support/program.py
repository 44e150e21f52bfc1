"""Runs the program under test as a user would."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.wine import WINE, drive_c

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("OLDFLAME_PROGRAM", ROOT / "build/oldflame"))
ON_WINDOWS = PROGRAM.suffix == ".exe"
FROZEN_CATALOG = ROOT / "tests/frozen-catalog"
GTX_780 = ["--gpu", "GTX 780", "--driver", "470.256.02"]


def lacking(reason):
    """Skips a test whose materials are missing, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def material(path):
    found = Path(os.environ.get("OLDFLAME_MATERIALS") or "/nonexistent") / path
    if not found.exists():
        lacking(f"{path} is not among the test materials; ./dev test fetches them")
    return found


def output_of(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        answer = json.loads(self.out)
        assert answer["schema"] == 1
        return answer

    @property
    def message(self):
        return self.json["error"]["message"]


class Program:
    """oldflame, with a cache and a working folder of its own, and no card until one is plugged in.

    With `real_gpu` it sees this machine's. Under Wine there are none to hide.
    """

    def __init__(self, folder, real_gpu=False):
        self.folder = folder
        self.command = [WINE, PROGRAM] if ON_WINDOWS else [PROGRAM]
        self.placed = []
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_", "CUDNN_", "COLUMNS"))
        }
        self.env["OLDFLAME_CACHE"] = ("Z:" if ON_WINDOWS else "") + str(folder / "cache")
        self.env["OLDFLAME_DATA"] = ("Z:" if ON_WINDOWS else "") + str(FROZEN_CATALOG)
        if not real_gpu and not ON_WINDOWS:
            self.env["OLDFLAME_DRIVER_DIR"] = str(folder / "driver")
        self.unanswered = folder / "unanswered-by-mock-card"

    def close(self):
        for path in self.placed:
            path.unlink(missing_ok=True)
        assert not self.unanswered.exists(), self.unanswered.read_text()

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            encoding="utf-8",
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | options,
        )

    def __call__(self, *arguments, typed=""):
        process = self.start(*arguments)
        out, err = process.communicate(typed)
        return Run(process.returncode, out, err)

    def json(self, *arguments, status=0):
        run = self(*arguments, "--json")
        assert run.status == status, run.out + run.err
        return run.json

    def use_index(self, url):
        """Has pip use this index, and none of this machine's settings."""
        own = ("PIP_", "SSL_", "REQUESTS_", "CURL_")
        self.env = {name: value for name, value in self.env.items() if not name.startswith(own)}
        self.env |= {
            "PIP_CONFIG_FILE": "nul" if ON_WINDOWS else os.devnull,
            "PIP_INDEX_URL": url,
            "PIP_RETRIES": "1",
        }

    def use_data(self, files):
        """Replaces files of the built-in catalog."""
        if not (self.folder / "data").exists():
            shutil.copytree(FROZEN_CATALOG, self.folder / "data")
        for name, text in files.items():
            (self.folder / "data" / name).write_text(text, encoding="utf-8")
        self.env["OLDFLAME_DATA"] = ("Z:" if ON_WINDOWS else "") + str(self.folder / "data")

    def plug_in(self, gpus, driver="470.256.02", cuda="11040", libraries=("cuda", "nvml")):
        """Gives the machine cards and a driver; tests/fakes/driver.cpp has the format."""
        folder = self.folder / "driver"
        folder.mkdir(exist_ok=True)
        for library in libraries:
            if ON_WINDOWS:
                path = self.on_drive_c(
                    "windows/system32/" + {"cuda": "nvcuda.dll", "nvml": "nvml.dll"}[library]
                )
            else:
                path = folder / {"cuda": "libcuda.so.1", "nvml": "libnvidia-ml.so.1"}[library]
            shutil.copy(PROGRAM.parent / f"tests/fake_driver.{'dll' if ON_WINDOWS else 'so'}", path)
        self.env |= {
            "LD_LIBRARY_PATH": str(folder),
            "FAKE_GPUS": gpus,
            "FAKE_DRIVER": driver,
            "FAKE_CUDA": cuda,
        }

    def on_drive_c(self, name):
        """A path in the Wine prefix, whose file is removed after the test."""
        path = drive_c() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self.placed.append(path)
        return path
