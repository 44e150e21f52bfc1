"""Keeps PyTorch from the asynchronous allocator, which the driver refuses before Pascal."""

import os
import re


def before_torch() -> None:
    """PyTorch chooses while it loads, and ComfyUI sets the variable just before that."""
    for variable in ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"):
        value = os.environ.get(variable, "")
        if "cudaMallocAsync" in value:
            os.environ[variable] = re.sub(r"(backend\s*:\s*)cudaMallocAsync", r"\1native", value)
