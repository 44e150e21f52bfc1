"""Added by oldflame to a PyInstaller program, in the place of encodings.aliases.

Such a program reads no .pth file and takes its modules from inside its executable. This is the one
way in that needs no change to that: it runs the start-up hook when PyTorch is imported, and has
the version modules read from the folder, where they describe the libraries that are there now.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

aliases = __import__("encodings._packed_aliases")._packed_aliases.aliases
HOME = __file__.rpartition("base_library.zip")[0]
VERSION_MODULES = ("torch.version", "torchvision.version", "torchaudio.version")


class OldflameFinder:
    has_started = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in VERSION_MODULES and (name != "torch" or self.has_started):
            return None
        import importlib.util
        import os

        if name in VERSION_MODULES:
            file = os.path.join(HOME, *name.split(".")) + ".py"
            return (
                importlib.util.spec_from_file_location(name, file) if os.path.isfile(file) else None
            )
        self.has_started = True
        hook = os.path.join(HOME, "oldflame-hook.pth")
        if os.path.isfile(hook):
            with open(hook, encoding="utf-8") as lines:
                exec("".join(line for line in lines if line.startswith("import ")), {})
        return importlib.util.find_spec(name)


sys.meta_path.insert(0, OldflameFinder())
