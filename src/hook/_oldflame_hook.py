"""oldflame's start-up hook: waits for the imports that its adaptations are about.

Every start of Python loads this module, so it imports nothing that Python has not loaded already.
The adaptation NAME is the module _oldflame_NAME. Its functions before_MODULE(), and then
after_MODULE(module) or failed_MODULE(), are called around the import of MODULE, with _ for each
dot. For Python 3.6+.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Set

# The imports that an adaptation waits for, unless that is only torch.
WAITS_FOR = {
    "ctranslate2": ["ctranslate2"],
    "flash": ["torch", "transformers.modeling_utils", "xformers.ops"],
    "flash_attn": ["transformers.utils.import_utils", "xformers.ops"],
}

settings: "Dict[str, Any]" = {}  # src/hook/hook.cpp writes them
waiting: "Dict[str, List[str]]" = {}  # adaptations, by the module that they wait for

# `oldflame verify` reads these two.
applied: "List[str]" = []
stepped_aside: "List[str]" = []


def say(text: str) -> None:
    """Once, though a program may start many workers. A warning could be hidden, or made fatal."""
    said = os.environ.get("OLDFLAME_SAID", "")
    mark = "{:08x}".format(__import__("binascii").crc32(ascii(text).encode()))
    if mark not in said and sys.stderr is not None:
        os.environ["OLDFLAME_SAID"] = said + mark
        print("oldflame: " + text, file=sys.stderr)


def load(name: str) -> "Any":
    """Leaves no bytecode behind, which removing the hook would miss."""
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        return __import__("_oldflame_" + name)
    finally:
        sys.dont_write_bytecode = before


def call(name: str, function: str, *arguments: "Any") -> None:
    """An adaptation that cannot be applied is reported, and the program goes on."""
    try:
        work = getattr(load(name), function.replace(".", "_"), None)
        if work is not None:
            work(*arguments)
    except Exception as error:
        if name in applied:
            applied.remove(name)
        say(
            "'{}' could not be adapted to this GPU ({!r}). "
            "Run `oldflame verify` before you trust its results.".format(name, error)
        )


def call_without_module(moment: str, module_name: str) -> None:
    for name in waiting.get(module_name, []):
        if name not in settings["known"]:  # those import torch themselves
            call(name, moment + module_name)


def before_import(module_name: str) -> None:
    if module_name in settings["libraries"]:
        call("libraries", "load_for", module_name)
    call_without_module("before_", module_name)


def after_import(module_name: str) -> None:
    module = sys.modules[module_name]
    if module_name == "torch":
        call("release", "examine", module)
    for name in waiting.pop(module_name):
        if name not in stepped_aside:
            call(name, "after_" + module_name, module)


class Watcher:
    """Lets the other finders find a module, and steps in when its loader runs it."""

    def __init__(self) -> None:
        self.searching: "Set[str]" = set()  # another such finder may ask all the others in turn

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in waiting or name in self.searching:
            return None
        self.searching.add(name)
        try:
            spec = __import__("importlib.util").util.find_spec(name)
        finally:
            self.searching.discard(name)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: "Any") -> None:
            # One loader may serve many modules, and be asked for this one more than once.
            if module.__name__ != name or name not in waiting:
                execute(module)
                return
            before_import(name)
            try:
                execute(module)
            except BaseException:
                call_without_module("failed_", name)
                raise
            if name in waiting and name in sys.modules:
                after_import(name)

        spec.loader.exec_module = execute_and_adapt
        return spec


def chosen(switches: "List[str]") -> "List[str]":
    """OLDFLAME_HOOK=-attention,+flash_attn leaves out the one and adds the other."""
    names = list(switches)
    for word in os.environ.get("OLDFLAME_HOOK", "").strip("\"' ").replace(",", " ").split():
        name = word.lstrip("+-").lower().replace("-", "_")
        if name not in settings["names"]:
            if word != "1":
                known = ", ".join(settings["names"])
                say("OLDFLAME_HOOK has '{}', which is none of {}.".format(word, known))
        elif word.startswith("-"):
            names = [other for other in names if other != name]
        elif name not in names:
            names.append(name)
    return names


def install(switches: "List[str]") -> None:
    if settings:  # a venv's .pth files are read twice
        return
    settings.update(load("settings").SETTINGS)
    for variable, value in settings["variables"].items():
        os.environ.setdefault(variable, value)
    for module_name in ["torch", *settings["libraries"]]:
        waiting[module_name] = []
    for name in chosen(switches):
        applied.append(name)
        for module_name in WAITS_FOR.get(name, ["torch"]):
            waiting.setdefault(module_name, []).append(name)
    sys.meta_path.insert(0, Watcher())
    if "flash_attn" in applied:
        call("flash_attn", "at_start")
    for module_name in list(waiting):
        if module_name in sys.modules:
            after_import(module_name)
