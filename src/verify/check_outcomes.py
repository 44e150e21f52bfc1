"""How a check ends, other than by passing or by an error of PyTorch's."""

import ctypes
import os
from typing import Any, Dict, Optional

Facts = Dict[str, Any]  # what a check that passed has to tell


class NotApplicableError(Exception):
    """This PyTorch or this card lacks the feature, and says so instead of computing."""


class WrongResultError(ArithmeticError):
    """The device and the CPU disagree."""


def free_bytes() -> Optional[int]:
    """Of the card in use. Asked of the driver, since only newer releases of PyTorch can tell."""
    try:
        ask = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1").cuMemGetInfo_v2
    except (OSError, AttributeError):
        return None
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    return free.value if ask(ctypes.byref(free), ctypes.byref(total)) == 0 else None
