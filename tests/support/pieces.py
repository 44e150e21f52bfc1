"""A miniature project whose build stands still at chosen files, so that a stop comes just there."""

import os
import subprocess

from support.miniature import write_files

# Each compiles only once its gate is gone. They come after the other files.
GATED = """
foreach(number 1 2)
  add_custom_command(OUTPUT passed${number}
    COMMAND sh -c "while test -e $ENV{MINIATURE_GATES}/${number}; do sleep 0.2; done"
    COMMAND touch passed${number}
    DEPENDS kernels ${before} VERBATIM)
  set(before passed${number})
endforeach()
add_custom_target(gates ALL DEPENDS passed2)
"""


def add_gates(tree, gates):
    """Returns the variable that the build needs."""
    write_files(gates, {"1": "", "2": ""})
    with (tree / "CMakeLists.txt").open("a") as lists:
        lists.write(GATED)
    return {"MINIATURE_GATES": str(gates)}


def empty_machine(*folders):
    subprocess.run(["rm", "-rf", *map(os.fspath, folders)], check=True)
