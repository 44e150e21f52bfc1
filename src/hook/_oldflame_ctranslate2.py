"""Gives CTranslate2 a compute type that the card has, where it would refuse the one asked for.

The library falls back by itself only for "default" and "auto". For Python 3.6+.
"""

import functools
from typing import Any, Callable

from _oldflame_hook import say

MODELS = ("Translator", "Generator", "Encoder", "Whisper", "Wav2Vec2", "Wav2Vec2Bert")

# What stands in for each type, best first. float16 never does for bfloat16, which has more range.
STAND_INS = {
    "float16": ["float32"],
    "bfloat16": ["float32"],
    "int8": ["float32"],
    "int8_float32": ["float32"],
    "int8_float16": ["int8_float32", "int8", "float32"],
    "int8_bfloat16": ["int8_float32", "float32"],
}


def usable(library: Any, wanted: Any, device: str, index: int) -> Any:
    if isinstance(wanted, dict):  # by device
        return {
            name: usable(library, kind, device, index) if name == device else kind
            for name, kind in wanted.items()
        }
    if wanted not in STAND_INS:
        return wanted
    try:
        offered = library.get_supported_compute_types(device, index)
    except (RuntimeError, ValueError):  # there is no such device, which the model will say
        return wanted
    choice = next((kind for kind in [wanted, *STAND_INS[wanted]] if kind in offered), wanted)
    if choice != wanted:
        say(
            "CTranslate2 has no {} on this {}, so it uses {}.".format(
                wanted, name_of(device), choice
            )
        )
    return choice


def name_of(device: str) -> str:
    return "GPU" if device == "cuda" else "processor"


def adapted(library: Any, construct: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(construct)
    def construct_usable(model: Any, *arguments: Any, **options: Any) -> None:
        if "compute_type" in options:
            device = arguments[1] if len(arguments) > 1 else options.get("device", "cpu")
            if device == "auto":
                device = "cuda" if library.get_cuda_device_count() > 0 else "cpu"
            indices = options.get("device_index", 0)
            for index in indices if isinstance(indices, (list, tuple)) else [indices]:
                options["compute_type"] = usable(library, options["compute_type"], device, index)
        construct(model, *arguments, **options)

    return construct_usable


def after_ctranslate2(library: Any) -> None:
    for name in MODELS:
        model = getattr(getattr(library, "_ext", None), name, None)
        if model is not None:
            model.__init__ = adapted(library, model.__init__)
