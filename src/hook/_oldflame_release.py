"""Looks at the PyTorch that was imported, which may not be the one that oldflame put there.

It does not start CUDA, since the program may yet choose its card, or fork. For Python 3.6+.
"""

import os
import re
import shlex
import sys
from typing import Any, List, Tuple

from _oldflame_hook import applied, say, settings, stepped_aside


def series(version: object) -> Tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", str(version))[:2])


def fix_command() -> str:
    folder = '"{}"'.format(sys.prefix) if os.name == "nt" else shlex.quote(sys.prefix)
    return "oldflame fix " + folder


def has_code(flags: str, card: Tuple[int, ...]) -> bool:
    for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)\b", flags):
        made_for = (int(major), int(minor))
        if made_for <= card and (kind == "compute" or made_for[0] == card[0]):
            return True
    return False


def what_is_wrong(torch: Any) -> str:
    """Continues "It ". Empty if nothing is known against it."""
    cuda = getattr(getattr(torch, "version", None), "cuda", "")
    is_another = str(torch.__version__).split("+")[0] != settings["torch"].split("+")[0]
    if cuda is None:
        return "was made without CUDA, so it cannot use the GPU"
    flags = getattr(torch._C, "_cuda_getArchFlags", lambda: None)()
    if not isinstance(flags, str):
        return "may have no code for this GPU" if is_another else ""
    unserved = [card for card in settings["cards"] if not has_code(flags, series(card))]
    # What oldflame put here served some card, though perhaps not one that only drives a screen.
    if unserved and (is_another or unserved == settings["cards"]):
        return "has no code for this GPU (compute capability {})".format(unserved[0])
    if settings["driver_cuda"] and series(cuda)[:1] > series(settings["driver_cuda"])[:1]:
        return "is for CUDA {}, and the driver that oldflame saw here is too old for that".format(
            cuda
        )
    return ""


def unknown_to(release: Tuple[int, ...]) -> List[str]:
    return [
        name
        for name, (first, last) in settings["known"].items()
        if name in applied and not series(first) <= release <= series(last)
    ]


def examine(torch: Any) -> None:
    version = str(getattr(torch, "__version__", ""))
    for name in unknown_to(series(version)):
        applied.remove(name)
        stepped_aside.append(name)
    fault = what_is_wrong(torch) if settings["torch"] else ""
    if fault:
        say(
            "PyTorch {} is not the one that oldflame put here. It {}. To mend that, run:\n"
            "    {}".format(version, fault, fix_command())
        )
    elif stepped_aside:
        say(
            "the adaptations to this GPU ({}) are off, because they were not made for PyTorch {}. "
            "bfloat16 may fail, and attention may take more memory.".format(
                ", ".join(stepped_aside), version
            )
        )
