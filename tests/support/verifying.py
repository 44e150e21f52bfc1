"""An environment with the stand-in PyTorch, for the tests of how `verify` runs and reports."""

import sys
import zipfile

from support.packages import container, torch_wheel
from support.program import output_of

CARD = "GeForce GTX 780|3.5|1004|3072"
VERIFY = ["verify", "--venv", "env"]


def make_environment(folder, **wheel_options):
    """Returns its site-packages."""
    output_of(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    (site_packages,) = folder.glob("env/lib/*/site-packages")
    wheel = torch_wheel(folder, **{"targets": ("sm_35",)} | wheel_options)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site_packages)
    return site_packages


def refused_container():
    """It seems to have code for a 3.5 card, but the driver's compiler rejects that."""
    return container("compute_35", compressed=False).replace(b"bar.sync", b"bad.sync")


def by_id(answer):
    return {check["id"]: check for check in answer["checks"]}


def with_status(answer, status):
    return [check for check in answer["checks"] if check["status"] == status]
