"""The workflow's own steps, on the miniature project, with loopback in the place of GitHub."""

import json
import re
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from support.downloads import use_downloads
from support.index import Index
from support.miniature import commit_and_tag, make_tree, write_files
from support.pieces import add_gates, empty_machine
from support.program import GTX_780, PROGRAM, ROOT, lacking, output_of

pytestmark = pytest.mark.linux_only

WORKFLOWS = ROOT / ".github/workflows"

# It keeps a release's files where GitHub serves them.
GH = """#!/bin/sh
folder=$SERVED/$GITHUB_REPOSITORY/releases/download/$3
case $2 in
  view) test -d "$folder" ;;
  create) mkdir -p "$folder" ;;
  upload) shift 3; for file; do [ "$file" = --clobber ] || cp "$file" "$folder"; done ;;
esac
"""


def step(name):
    """The command of that step, and the variables that the workflow gives it."""
    text = "".join(path.read_text() for path in WORKFLOWS.glob("wheels*.yml"))
    found = re.search(rf"run: (scripts/hosted-build {name})\n +env:\n((?: {{10}}.*\n)+)", text)
    return found[1], set(re.findall(r"^ +(\w+):", found[2], re.MULTILINE))


def test_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        lacking("actionlint is not on PATH; conda-forge has it")
    output_of("actionlint", *WORKFLOWS.glob("*.yml"), cwd=ROOT)


def test_two_stops_then_an_index_to_install_from(oldflame, arguments, toolkit, tmp_path, request):
    source = make_tree(tmp_path / "upstream/pytorch.git")
    gates = add_gates(source, tmp_path / "gates")
    commit_and_tag(source, "v1.13.1")
    github = Index(tmp_path / "github")
    request.addfinalizer(github.close)
    repository = tmp_path / "repository.git"
    output_of("git", "init", "--quiet", "--bare", repository)
    write_files(tmp_path, {"bin/gh": GH})
    (tmp_path / "bin/gh").chmod(0o755)
    # Each machine fetches the toolkit anew, so its headers are newer than the objects.
    with tarfile.open(github.folder / "cuda.tar", "w", dereference=True) as archive:
        archive.add(toolkit, "builds/cuda_nvcc")
    use_downloads(oldflame, {"part": "cuda", "url": f"{github.url}/cuda.tar"})
    del oldflame.env["CUDA_HOME"]
    runner = tmp_path / "runner"
    given = oldflame.env | gates
    given |= {
        "PATH": f"{tmp_path / 'bin'}:{oldflame.env['PATH']}",
        "SERVED": str(github.folder),
        "COMPILER": "g++-11",
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_REPOSITORY": "owner/oldflame",
        "GITHUB_RUN_ID": "1",
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(runner / "temp"),
        "GIT_CONFIG_COUNT": "3",
        "GIT_CONFIG_KEY_2": f"url.{repository}.insteadOf",
        "GIT_CONFIG_VALUE_2": f"{github.url}/owner/oldflame",
    }

    def job(name, variables, takes=(), leaves=()):
        """Runs a step on an emptied machine, with the artifacts that it downloads and uploads."""
        command, names = step(name)
        assert names - {"GH_TOKEN"} == set(variables)
        empty_machine(runner)
        (runner / "tool").mkdir(parents=True)
        (runner / "tool/oldflame").symlink_to(PROGRAM)
        (runner / "scripts").symlink_to(ROOT / "scripts")
        for folder in takes:
            if (tmp_path / "artifacts" / folder).exists():
                shutil.copytree(tmp_path / "artifacts" / folder, runner / folder)
        subprocess.run(command.split(), cwd=runner, env=given | variables, check=True)
        for folder in leaves:
            if (runner / folder).exists():
                empty_machine(tmp_path / "artifacts" / folder)
                shutil.copytree(runner / folder, tmp_path / "artifacts" / folder)

    python = output_of(arguments[-1], "-c", "import sys; print(*sys.version_info[:2], sep='.')")
    inputs = {"CARD": "GTX 780", "SYSTEM": "linux", "TORCH": "1.13.1", "PYTHON": python.strip()}
    inputs |= {"WITH": "", "ACCEPTS_NVIDIA_LICENCE": "true"}
    job("list", inputs)
    (build,) = json.loads((tmp_path / "output").read_text().removeprefix("builds="))
    options = re.sub(r"--cuda \S+", "--cuda 11.8 --no-cudnn", build["options"])  # as at hand
    piece = {"NAME": build["name"], "OPTIONS": options, "MINUTES": "1.5", "IS_LAST": "false"}

    def compiled():
        (log,) = runner.glob("temp/c/build/*/build.log")
        return "Building CUDA object" in log.read_text()

    for gate in ("1", "2"):
        job("piece", piece, takes=["work"], leaves=["work", "done"])
        (state,) = (tmp_path / "artifacts/work").iterdir()
        assert json.loads(zipfile.ZipFile(state).read("oldflame-state.json"))["stops"] == int(gate)
        assert compiled() == (gate == "1")
        (tmp_path / "gates" / gate).unlink()
    job("piece", piece | {"MINUTES": "300"}, takes=["work"], leaves=["work", "done"])
    assert not compiled()
    job("piece", piece | {"IS_LAST": "true"}, takes=["work"], leaves=["work", "done"])
    assert not (runner / "temp").exists()
    job("publish", {}, takes=["done"])

    output_of("git", "clone", "--quiet", "-b", "gh-pages", repository, github.folder / "pages")
    assert not list((github.folder / "pages").rglob("*.whl"))
    place = ["--index", f"{github.url}/pages", "--torch-index", github.dead_url]
    answer = oldflame.json("install", *GTX_780, *arguments[-2:], *place, "--venv", "env", "--yes")
    assert (answer["route"]["kind"], answer["installed"]) == ("index", True)
    assert oldflame.json("inspect", "env", *GTX_780)["verdict"] == "runs"
