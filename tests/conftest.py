import pytest

pytest.register_assert_rewrite("support")

from support.building import arguments, toolkit, tree  # noqa: E402, F401
from support.downloads import FileServer  # noqa: E402
from support.installing import index, install, installer, lived_in  # noqa: E402, F401
from support.program import Program  # noqa: E402


@pytest.fixture
def oldflame(request, tmp_path):
    program = Program(tmp_path, real_gpu=request.path.parent.name == "gpu")
    yield program
    program.close()


@pytest.fixture
def server():
    files = FileServer()
    yield files
    files.close()
