"""The mock card of tests/card, under NVIDIA's real driver. It runs no kernel: see docs/verify.md.

tests/card/run calls main().
"""

import argparse
import os
import re
import subprocess
import tempfile

from support.program import PROGRAM, ROOT, material

CARDS = re.findall(r'^  \{"(\w+)",', (ROOT / "tests/card/cards.hpp").read_text(), re.MULTILINE)
DRIVERS = (418, 470, 535)


def card_variables(card, driver=470, *, mib=None, taken=None, values=False, log=None, base=None):
    """What to add to the variables `base`, by default this process's, so that a program finds the card.

    card    one of CARDS, or "none" for a driver that finds no card
    mib     its memory, if not the usual; `taken` is how much of that other programs hold
    values  has the CPU compute what PyTorch's kernels would have; for PyTorch 2.0 and later
    log     a file that gets a line for each request that the mock could not answer
    """
    assert card in (*CARDS, "none"), f"there is no mock {card}"
    base = os.environ if base is None else base
    folder = material(f"drivers/{driver}")
    library = PROGRAM.parent / "tests/mock_card.so"
    assert library.exists(), "build the target mock_card"
    paths = {"PATH": folder, "LD_LIBRARY_PATH": folder, "LD_PRELOAD": library}
    if values:
        paths["PYTHONPATH"] = ROOT / "tests/card/values"
    return {
        name: os.pathsep.join(filter(None, [str(path), base.get(name)]))
        for name, path in paths.items()
    } | {
        "MOCK_CARD": card,
        "MOCK_CARD_VERSION": (folder / "libcuda.so.1").resolve().name.removeprefix("libcuda.so."),
        "MOCK_CARD_MIB": str(mib or ""),
        "MOCK_CARD_TAKEN_MIB": str(taken or ""),
        "MOCK_CARD_LOG": str(log or ""),
        "OLDFLAME_DRIVER_DIR": str(folder),
        "CUDA_CACHE_PATH": str(PROGRAM.parent / "tests/compiled-by-driver"),
    }


def plug_in_card(oldflame, card, driver=470, **options):
    """Gives the program under test the card. The test fails if a request goes unanswered."""
    oldflame.env |= card_variables(
        card, driver, log=oldflame.unanswered, base=oldflame.env, **options
    )


def run_on_card(card, *command, driver=470, env=None, cwd=None, **options):
    """Gives the finished process, with its output as text. Fails if a request went unanswered."""
    base = os.environ | (env or {})
    with tempfile.NamedTemporaryFile("r") as log:
        run = subprocess.run(
            [str(word) for word in command],
            env=base | card_variables(card, driver, log=log.name, base=base, **options),
            cwd=cwd,
            text=True,
            capture_output=True,
            check=False,
        )
        assert not (unanswered := log.read()), f"the mock card did not answer:\n{unanswered}"
    return run


def main():
    parser = argparse.ArgumentParser(
        prog="./dev card", description="Runs a command on a mock card."
    )
    parser.add_argument("--driver", type=int, choices=DRIVERS, default=470)
    parser.add_argument("--mib", type=int, help="the card's memory")
    parser.add_argument("--taken", type=int, help="how many MiB of it other programs hold")
    parser.add_argument("--values", action="store_true", help="have the CPU compute for PyTorch")
    parser.add_argument("card", choices=[*CARDS, "none"])
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = vars(parser.parse_args())
    command = [options.pop("program"), *options.pop("arguments")]
    variables = card_variables(log=os.environ.get("MOCK_CARD_LOG"), **options)
    try:
        os.execvpe(command[0], command, os.environ | variables)
    except OSError as error:
        parser.exit(127, f"{command[0]}: {error.strerror}\n")
