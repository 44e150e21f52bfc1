import shutil

import pytest


@pytest.fixture
def oldflame(oldflame):
    """Its gigabytes are removed afterwards."""
    yield oldflame
    for name in ("app", "env", "cache"):
        shutil.rmtree(oldflame.folder / name, ignore_errors=True)


@pytest.fixture
def mirror(tmp_path_factory):
    """Options that make PyTorch's own index an empty folder, so that only registries are reached."""
    return ["--torch-index", tmp_path_factory.mktemp("mirror")]
