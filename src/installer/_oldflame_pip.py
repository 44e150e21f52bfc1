"""Gives oldflame-constraints.txt to `pip install` in this environment, and to `python -m uv`.

An option on the command line adds to the user's own constraints, where a setting would hide them.
It does not reach the separate environments in which pip builds packages. And the file is found
anew each time, so the folder can be moved.
"""

import atexit
import os
import re
import sys
from pathlib import Path
from typing import List

PIP_PROGRAM = re.compile(r"pip[\d.]*(-script\.pyw?|\.exe)?$", re.IGNORECASE)
ELSEWHERE = re.compile(r"(--(target|prefix|root|system)(=|$)|-t)")
OTHER_PYTHON = re.compile(r"(--python(=|$)|-p)")


def installs_here(arguments: List[str]) -> bool:
    # `pip --python` starts that Python with this file, and the same arguments.
    is_sent_here = os.path.basename(sys.argv[0]) == "__pip-runner__.py"
    if any(map(OTHER_PYTHON.match, arguments)) and not is_sent_here:
        return False
    return not any(map(ELSEWHERE.match, arguments))


def is_command(before: List[str], is_uv: bool) -> bool:
    """Whether the word "install" is the command, when those words come before it."""
    if is_uv:
        return before[-1:] == ["pip"]
    return not before or any(word.startswith("-") for word in before[-2:])


def tell_reasons(constraints: str, arguments: List[str]) -> None:
    def name_in(text: str) -> str:
        return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", text)[0]).lower()

    named = set(map(name_in, arguments))
    for line in constraints.splitlines():
        held, _, reason = line.partition("  # ")
        if reason and name_in(held) in named:
            print(f"oldflame holds {held} here. {reason}", file=sys.stderr)


def file_for_this_folder(file: Path, constraints: str) -> Path:
    """The wheels that it names have moved with the environment."""
    wheels = (file.parent / "oldflame-wheels").as_uri()
    moved = re.sub(r"file:\S*/oldflame-wheels", lambda _: wheels, constraints)
    if moved == constraints:
        return file
    import tempfile

    with tempfile.NamedTemporaryFile(prefix="oldflame-", suffix=".txt", delete=False) as copy:
        copy.write(moved.encode("utf-8-sig"))
    atexit.register(os.remove, copy.name)
    return Path(copy.name)


def add_constraints(is_uv: bool) -> None:
    file = Path(sys.prefix, "oldflame-constraints.txt")
    arguments = sys.argv[1:]
    if "install" not in arguments or not file.is_file() or not installs_here(arguments):
        return
    place = arguments.index("install")
    if is_command(arguments[:place], is_uv):
        constraints = file.read_text(encoding="utf-8-sig", errors="replace")
        tell_reasons(constraints, arguments)
        file = file_for_this_folder(file, constraints)
        # uv would split a path at its spaces.
        sys.argv[place + 2 : place + 2] = ["--constraint", file.as_uri() if is_uv else str(file)]


class Watcher:
    """Sees each import, and finds none. Only an import tells which module `python -m` runs."""

    is_done = False

    def find_spec(self, name: str, *_: object) -> None:
        is_program = name == "pip" and PIP_PROGRAM.match(os.path.basename(sys.argv[0]))
        if not self.is_done and (is_program or name in ("pip.__main__", "uv.__main__")):
            self.is_done = True
            add_constraints(is_uv=name.startswith("uv"))


sys.meta_path.insert(0, Watcher())
