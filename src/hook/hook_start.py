"""oldflame's start-up hook: waits for PyTorch to be imported. OLDFLAME_HOOK=0 turns it off.

Every start of Python loads this module, so it imports nothing. The work is in _oldflame_switches.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List

asked_for: "List[str]" = []
applied: "List[str]" = []  # `oldflame verify` reads this


def apply_switches(torch: "Any") -> None:
    """A switch that cannot be applied is reported, and the program goes on."""
    for name in asked_for:
        before = sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        try:
            __import__("_oldflame_switches").SWITCHES[name](torch)
            applied.append(name)
        except Exception as error:
            __import__("warnings").warn(
                "oldflame could not switch off '{}' for this GPU ({!r}). "
                "Run `oldflame verify` before you trust its results.".format(name, error),
                stacklevel=2,
            )
        finally:
            sys.dont_write_bytecode = before


class TorchWatcher:
    """Lets the other finders find torch, and applies the switches once its loader has run it."""

    searching = False  # another such finder may ask all the others in turn

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "torch" or self.searching:
            return None
        self.searching = True
        try:
            spec = __import__("importlib.util").util.find_spec(name)
        finally:
            self.searching = False
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return None
        execute = spec.loader.exec_module

        def execute_and_switch(module: "Any") -> None:
            execute(module)
            # One loader may serve many modules, and be asked for torch more than once.
            if module.__name__ == name and not applied:
                apply_switches(sys.modules[name])

        spec.loader.exec_module = execute_and_switch
        return spec


def install(switches: "List[str]") -> None:
    if asked_for:  # a venv's .pth files are read twice
        return
    asked_for.extend(switches)
    if "torch" in sys.modules:
        apply_switches(sys.modules["torch"])
    else:
        sys.meta_path.insert(0, TorchWatcher())
