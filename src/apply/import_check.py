"""Imports an application's packages, and marks in its output where each starts and how it ends.

The one argument is a file of JSON: for each package, its module, the modules of its commands, and
Python that tries it further.
"""

import sys

# The script's own folder comes first, and is no part of the environment.
del sys.path[0 : 0 if getattr(sys.flags, "safe_path", False) or sys.flags.isolated else 1]

import importlib
import json
import traceback
from typing import Any, Dict

MARK = "@oldflame"


def say(*words: str) -> None:
    sys.stderr.flush()
    print("\n" + " ".join([MARK, *words]), flush=True)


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
    exec(package["probe"], {})


def main() -> None:
    with open(sys.argv.pop(), encoding="utf-8") as file:
        packages = json.load(file)
    # What PyTorch prints or raises by itself is verify's business.
    importlib.import_module("torch")
    for name, package in packages.items():
        say("start", name)
        try:
            try_package(package)
        except BaseException:
            traceback.print_exc()
            say("failed", name)
        else:
            say("passed", name)


main()
