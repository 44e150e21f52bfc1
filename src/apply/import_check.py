"""Imports an application's packages until one fails, and prints a line of JSON for each.

The one argument is a file of JSON, which check_imports in import_check.cpp writes.
"""

import sys

# The script's own folder comes first, and is no part of the environment.
del sys.path[0 : 0 if getattr(sys.flags, "safe_path", False) or sys.flags.isolated else 1]

import importlib
import importlib.util
import json
import os
import re
import traceback
from typing import Any, Dict, List

MARK = "@oldflame "
OUTPUT = sys.stdout
Report = Dict[str, Any]


def say(report: Report) -> None:
    print("\n" + MARK + json.dumps(report), file=OUTPUT, flush=True)


def modules_of(frames: Any) -> List[str]:
    return [str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in frames]


class Listener:
    """Stands in for a stream, and notes who prints that it will not work with this PyTorch."""

    def __init__(self, stream: Any, patterns: List[str], heard: List[Report]) -> None:
        self.stream, self.patterns, self.heard = stream, patterns, heard

    def write(self, text: str) -> Any:
        for line in text.splitlines() if isinstance(text, str) else []:
            if any(re.search(pattern, line) for pattern in self.patterns):
                callers = modules_of(traceback.walk_stack(sys._getframe()))
                self.heard.append({"reason": line.strip(), "modules": callers, "provider": ""})
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def describe(error: BaseException) -> Report:
    """The root cause: its words, the modules on the way to it (innermost first), and the module
    that lacked what was asked of it."""
    modules = modules_of(traceback.walk_tb(error.__traceback__))
    for _ in range(20):
        if error.__cause__ is None:
            break
        error = error.__cause__
        modules += modules_of(traceback.walk_tb(error.__traceback__))
    words = [line.strip() for line in str(error).splitlines() if line.strip()]
    first = re.sub(r" \([^()]*[/\\].*\)$", "", words[0]) if words else ""
    lacking = re.match(r"(?:partially initialized )?module '([\w.]+)' has no attribute", first)
    provider = error.name if isinstance(error, ImportError) else lacking and lacking.group(1)
    return {
        "reason": "{}: {}".format(type(error).__name__, first),
        "modules": modules[::-1],
        "provider": (provider or "").partition(".")[0],
    }


def try_package(package: Dict[str, Any]) -> None:
    if package["module"]:
        importlib.import_module(package["module"])
    for module in package["commands"]:
        try:
            importlib.import_module(module)
        except SystemExit:
            pass  # it reads its command line as soon as it is imported
        except ModuleNotFoundError as error:
            # A command may need an extra that nobody asked for.
            if (error.name or "").startswith(("torch", "numpy")):
                raise
    if "torch" in sys.modules:
        exec(package["probe"], {})


def main() -> None:
    exec(os.environ.pop("OLDFLAME_PRELUDE", ""), {})  # see byte_code.py
    with open(sys.argv.pop(), encoding="utf-8") as file:
        work = json.load(file)
    sys.path[0:0] = work["first"]
    absent: Any = None
    sys.modules.update(dict.fromkeys(work["hidden"], absent))
    # What PyTorch prints or raises by itself is verify's business.
    if importlib.util.find_spec("torch"):
        importlib.import_module("torch")
    heard: List[Report] = []
    sys.stdout = Listener(sys.stdout, work["rejections"], heard)
    sys.stderr = Listener(sys.stderr, work["rejections"], heard)
    for package in work["packages"]:
        say({"package": package["name"]})
        try:
            try_package(package)
        except BaseException as error:
            heard.append(describe(error))
        if heard:
            say(heard[0])
            return
    say({"package": ""})


main()
