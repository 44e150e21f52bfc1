"""Loads NVIDIA's libraries from pip's packages, for a package that asks for them only by name.

The system answers such a request with a library of that name that is loaded already.
"""

import ctypes
import os

from _oldflame_hook import settings


def load_for(module_name: str) -> None:
    for relative in settings["libraries"][module_name]:
        path = os.path.join(os.path.dirname(os.path.abspath(__file__)), *relative.split("/"))
        if os.path.exists(path):  # its package may have been removed since
            ctypes.CDLL(path)
