"""The start-up hook's real modules, without oldflame. tests/unit/hook_test.cpp has what it writes."""

import shutil
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = tomllib.loads((ROOT / "data/adaptations.toml").read_text())["adaptations"]


def place_hook(folder, *switches, **settings):
    for module in ROOT.glob("src/hook/_oldflame_*.py"):
        shutil.copy(module, folder)
    usual = {"torch": "", "cards": [], "driver_cuda": "", "variables": {}, "libraries": {}}
    usual["names"] = [row["name"] for row in TABLE]
    usual["known"] = {row["name"]: row["known"].split("-") for row in TABLE if "known" in row}
    text = repr(usual | settings).replace("'", '"')
    (folder / "_oldflame_settings.py").write_text(f"SETTINGS = {text}\n")
    start = f"__import__('_oldflame_hook').install({list(switches)})"
    (folder / "oldflame-hook.pth").write_text(
        f"# oldflame's start-up hook, format 2.\n# switches: {' '.join(switches)}\n"
        f"import os; os.getenv('OLDFLAME_HOOK') == '0' or {start}\n"
    )
