"""Makes torch.compile leave a model as it is, where Triton does not serve the card."""

import functools
from typing import Any


def after_torch(torch: Any) -> None:
    """The default backend writes Triton kernels. Other backends, and torch.export, are left."""
    original = getattr(torch, "compile", None)
    if original is None:
        return

    @functools.wraps(original, assigned=("__doc__",), updated=())
    def compile_nothing(model: Any = None, **options: Any) -> Any:
        if options.get("backend") not in (None, "inductor"):
            return original(model, **options)
        if model is None:
            return lambda decorated: decorated
        return model

    torch.compile = compile_nothing
