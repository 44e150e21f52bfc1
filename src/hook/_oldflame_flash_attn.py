"""Offers a stand-in for the package flash_attn, to programs that cannot start without it.

Its functions are in _oldflame_flash_functions, which is loaded only when a program imports it.
"""

import sys

from _oldflame_hook import load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List

VERSION = "2.5.9"  # the release whose functions it has
MODULES = ("flash_attn", "flash_attn.flash_attn_interface", "flash_attn.bert_padding")

hidden: "Dict[str, Any]" = {}


class StandIn:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in MODULES:
            return None
        machinery = __import__("importlib.machinery").machinery
        return machinery.ModuleSpec(name, self, origin=__file__, is_package=name == "flash_attn")

    def create_module(self, spec: "Any") -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        __import__("torch")  # first, as its adaptations load some of the same modules
        functions = load("flash_functions")
        vars(module).update({name: getattr(functions, name) for name in functions.__all__})
        module.__version__, module.__file__ = VERSION, __file__

    def find_distributions(self, context: "Any" = None) -> "List[Any]":
        """It answers to its name, but is in no list, so pip does not take it for a package."""
        if str(getattr(context, "name", "")).lower().replace("-", "_") != "flash_attn":
            return []
        from importlib.metadata import Distribution

        class Described(Distribution):
            def read_text(self, filename: str) -> "Any":
                text = "Metadata-Version: 2.1\nName: flash-attn\nVersion: {}\n".format(VERSION)
                return text if filename == "METADATA" else None

            def locate_file(self, path: "Any") -> "Any":
                return path

        return [Described()]


def at_start() -> None:
    sys.meta_path.insert(0, StandIn())


def after_transformers_utils_import_utils(module: "Any") -> None:
    """Told of flash_attn, transformers would import parts that the stand-in lacks."""
    module.is_flash_attn_2_available = lambda *_, **__: False


def before_xformers_ops() -> None:
    """xformers would want its compiled kernels. None there means that there is no such module."""
    hidden["module"] = sys.modules.get("flash_attn")
    sys.modules["flash_attn"] = None  # type: ignore[assignment]


def after_xformers_ops(_module: "Any" = None) -> None:
    if hidden:
        sys.modules["flash_attn"] = hidden.pop("module")
        if sys.modules["flash_attn"] is None:
            del sys.modules["flash_attn"]


failed_xformers_ops = after_xformers_ops
