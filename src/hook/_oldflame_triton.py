"""Keeps PyTorch to its compiled kernels, where it would write some with Triton as it runs.

It does not look at the card first, and Triton needs a C compiler and Python's headers.
"""

import os


def before_torch() -> None:
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
