"""`plan PACKAGE` and dry runs: the versions that a described machine can have."""

import pytest
from support.packages import wheel

pytestmark = pytest.mark.linux_only
NOTEBOOK = ["--gpu", "GTX 660M", "--driver", "426.00", "--os", "windows", "--python", "3.8"]
PASCAL = ["--gpu", "GTX 1080", "--driver", "580.95.05", "--python", "3.11"]


@pytest.fixture
def separator(index):
    """Its newest release needs a newer Python and PyTorch, and each needs a helper on Windows."""
    needs = ["helper; sys_platform == 'win32'"]
    index.add("helper", "1.0")
    index.add("separator", "1.0", requires=["torch>=1.7", *needs])
    folder = index.folder / "simple/separator"
    wheel(folder, "separator", "2.0", {}, ["torch>=2.3", *needs], requires_python=">=3.10")


def versions(answer):
    return [(package["name"], package["version"]) for package in answer["packages"]]


@pytest.mark.parametrize("command", [["plan"], ["install", "--dry-run", "--venv", "env"]])
def test_resolves_for_the_other_system(oldflame, separator, command):
    answer = oldflame.json(*command, "separator", *NOTEBOOK)
    assert answer["route"]["torch"] == "1.8.1"
    assert versions(answer) == [("separator", "1.0"), ("helper", "1.0")]


def test_takes_the_release_that_the_package_needs(oldflame, index, separator):
    assert versions(oldflame.json("plan", "separator", *PASCAL)) == [("separator", "2.0")]
    index.add("strict", "1.0", requires=["torch==2.12.*"])
    answer = oldflame.json("plan", "strict", *PASCAL)
    assert answer["routes"][0]["torch"].startswith("2.12.")
    assert "oldflame install strict " in oldflame("plan", "strict", *PASCAL).out


def test_names_the_conflict(oldflame, index):
    index.add("modern", "1.0", requires=["torch>=2.3"])
    message = oldflame.json("plan", "modern", *NOTEBOOK, status=1)["error"]["message"]
    assert "torch>=2.3" in message
    assert "PyTorch 1.8.1" in message


@pytest.mark.parametrize(
    "arguments",
    [
        ["plan", *NOTEBOOK],
        ["install", "--dry-run", *NOTEBOOK],
        ["install", "--yes", "--venv", "env", *PASCAL],
    ],
)
def test_misspelt_name_is_an_error(oldflame, separator, arguments):
    message = oldflame.json(*arguments, "seperator", status=2)["error"]["message"]
    assert message == "the package index has no package named 'seperator'. Check its spelling."
