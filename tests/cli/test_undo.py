"""Getting back what was there: after an install or a kill, and on a full disk."""

import json
import os
import random
import shutil
import signal
import zipfile

import pytest
from support.installing import FROM_USUAL_INDEX, SITE, WITH_PIP_AND_UV, frozen, make_venv, pip
from support.packages import container, contents_of, library, torch_wheel, wheel
from support.program import GTX_780, PROGRAM, output_of

pytestmark = pytest.mark.linux_only


@pytest.fixture
def undo(oldflame):
    def run(venv, *options, status=0):
        return oldflame.json("install", "--undo", "--venv", venv, *options, status=status)

    return run


def edit_unseen(file):
    """Changes a file in a way that neither its size nor its date shows."""
    status = file.stat()
    file.write_text("#" * status.st_size)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    return file.read_text()


def set_aside(venv):
    """Takes away the user's files that an undo has kept, and returns what they hold."""
    folder = venv / "oldflame-edited-files"
    texts = [path.read_text() for path in folder.rglob("*") if path.is_file()]
    shutil.rmtree(folder, ignore_errors=True)
    return texts


@WITH_PIP_AND_UV
def test_replaces_a_pytorch_and_puts_it_back(install, undo, lived_in):
    before = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    assert frozen(lived_in) == [
        "app==1.0",
        "numpy==1.26.4",
        "nvidia-cublas-cu11==11.10",
        "torch==2.0.1",
        "torchvision==0.15.2",
    ]
    assert not install(*FROM_USUAL_INDEX, "--venv", lived_in)["changed"]
    use = "import sys; sys.dont_write_bytecode = False; import numpy, torch, torchvision"
    output_of(lived_in / "bin/python", "-c", use)
    undo(lived_in)
    assert contents_of(lived_in) == before
    assert "no install" in undo(lived_in, status=1)["error"]["message"]


def test_each_undo_goes_one_install_further_back(install, undo, index, lived_in):
    torch_wheel(index.folder / "simple/torch", "2.0.0")
    index.add("torchvision", "0.15.1")
    states = [contents_of(lived_in)]
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    states.append(contents_of(lived_in))
    install(*GTX_780, "--torch", "2.0.0", "--cuda", "11.7", "--venv", lived_in)
    for state in reversed(states):
        undo(lived_in)
        assert contents_of(lived_in) == state


def test_spares_what_was_added_since_and_what_that_needs(oldflame, install, undo, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", requires=["jinja2", "nvidia-cublas-cu11"])
    index.add("jinja2", "3.1", requires=["markupsafe"])
    index.add("markupsafe", "2")
    index.add("flask", "3", {"flask.py": b"import jinja2", "nvidia/__init__.py": b"#"}, ["jinja2"])
    venv = make_venv(tmp_path / "env")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    pip(venv, "install", "flask", env=oldflame.env)
    assert undo(venv)["kept"] == ["jinja2", "markupsafe"]
    assert frozen(venv) == ["flask==3", "jinja2==3.1", "markupsafe==2"]
    assert set(os.listdir(venv / SITE / "nvidia")) - {"__pycache__"} == {"__init__.py"}


@pytest.mark.parametrize("change", ["another version", "an edit"])
def test_spares_a_package_that_the_user_changed(oldflame, install, undo, lived_in, change):
    before = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    module = lived_in / SITE / "numpy/__init__.py"
    if change == "an edit":
        edit_unseen(module)
    else:
        pip(lived_in, "install", "numpy==1.26.3", env=oldflame.env)
    mine = module.read_text()
    assert undo(lived_in)["kept"] == ["numpy"]
    assert (module.read_text(), "torch==2.5.1" in frozen(lived_in)) == (mine, True)
    assert undo(lived_in, "--force")["restored"] == ["numpy"]
    assert set_aside(lived_in) == ([mine] if change == "an edit" else [])
    assert contents_of(lived_in) == before


@pytest.mark.parametrize("file", ["torch/__init__.py", "nvidia/__init__.py"])
def test_pytorch_goes_back_whole_or_not_at_all(oldflame, install, undo, lived_in, file):
    original = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    mine = edit_unseen(lived_in / SITE / file)
    before = contents_of(lived_in)
    assert "you have edited" in undo(lived_in, status=2)["error"]["message"]
    assert oldflame("install", "--undo", "--venv", lived_in, typed="n\n").status == 1
    assert contents_of(lived_in) == before
    assert undo(lived_in, "--yes")["kept"] == []
    assert set_aside(lived_in) == [mine]
    assert contents_of(lived_in) == original


def test_asks_if_what_comes_back_cannot_have_the_users_version(
    oldflame, install, undo, lived_in, tmp_path
):
    metadata = lived_in / SITE / "torchvision-0.20.1.dist-info/METADATA"
    metadata.write_text(metadata.read_text().strip() + "\nRequires-Dist: numpy>=2\n")
    before = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    pip(lived_in, "install", "numpy==1.26.3", env=oldflame.env)
    assert "torchvision 0.20.1 needs numpy>=2" in undo(lived_in, status=2)["error"]["message"]
    undo(lived_in, "--yes")
    assert contents_of(lived_in) == before


def test_users_file_in_the_place_of_one_that_comes_back_is_kept(install, undo, lived_in):
    before = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    (lived_in / SITE / "nvidia/cublas/lib/libcublas.so.12").write_text("mine")
    undo(lived_in)
    assert (set_aside(lived_in), contents_of(lived_in)) == (["mine"], before)


def test_same_wheel_installed_again_is_no_change(oldflame, install, undo, index, lived_in):
    """As `uv run` does at its first start. One of its files is not what its RECORD says."""
    path = index.folder / "simple/numpy/numpy-1.26.4-py3-none-any.whl"
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (files | {"numpy/__init__.py": b"# patched by its maker"}).items():
            archive.writestr(name, data)
    before = contents_of(lived_in)
    wheel = install(*FROM_USUAL_INDEX, "--venv", lived_in)["wheel"]
    pip(lived_in, "install", "--force-reinstall", "--no-deps", wheel, env=oldflame.env)
    assert undo(lived_in)["kept"] == []
    assert contents_of(lived_in) == before


def test_dry_run_tells_what_the_undo_then_does(oldflame, install, undo, lived_in):
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    before = contents_of(lived_in)
    planned = undo(lived_in, "--dry-run", *GTX_780)
    said = oldflame("fix", lived_in, "--undo", "--dry-run", *GTX_780).out
    assert contents_of(lived_in) == before
    assert {"name": "torch", "before": "2.0.1", "after": "2.5.1"} in planned["packages"]
    assert ["torch", "2.0.1", "->", "2.5.1"] in [line.split() for line in said.splitlines()]
    assert "The earlier PyTorch cannot use your GeForce GTX 780." in said
    assert undo(lived_in, "--dry-run", "--gpu", "GTX 960")["serves_card"]
    assert undo(lived_in, *GTX_780) == planned | {"undone": True, "serves_card": False}


def test_asks_before_it_removes_a_later_companion(oldflame, install, undo, lived_in):
    original = contents_of(lived_in)
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    pip(lived_in, "install", "torchaudio", env=oldflame.env)
    before = contents_of(lived_in)
    assert "torchaudio 2.0.2 needs torch==2.0.1" in undo(lived_in, status=2)["error"]["message"]
    assert oldflame("install", "--undo", "--venv", lived_in, typed="n\n").status == 1
    assert contents_of(lived_in) == before
    undo(lived_in, "--yes")
    assert contents_of(lived_in) == original


@WITH_PIP_AND_UV
def test_files_from_a_data_folder_are_accounted_for(install, undo, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", requires=["tbb"])
    data = ["data/Library/bin/tbb12.dll", "data/share/tbb/new", "scripts/tool", "headers/tbb.h"]
    index.add("tbb", "2021", {f"tbb-2021.data/{name}": b"the wheel's" for name in data})
    venv = make_venv(tmp_path / "env")
    (venv / "Library/bin").mkdir(parents=True)
    (venv / "Library/bin/tbb12.dll").write_text("conda's")
    before = contents_of(venv)
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert (venv / "Library/bin/tbb12.dll").read_text() == "the wheel's"
    assert (venv / "bin/tool").exists()
    undo(venv)
    assert contents_of(venv) == before


@pytest.mark.parametrize(
    "files",
    [
        {
            "numpy/__init__.py": "# egg",
            "numpy/old.py": "",
            "numpy-2.1.0-py3.egg-info/PKG-INFO": "Metadata-Version: 1.1\nName: numpy\nVersion: 2.1.0\n",
            "numpy-2.1.0-py3.egg-info/top_level.txt": "numpy\n",
        },
        {
            "numpy-2.1.0-py3.egg/numpy/old.py": "",
            "numpy-2.1.0-py3.egg/EGG-INFO/PKG-INFO": "Metadata-Version: 1.1\nName: numpy\nVersion: 2.1.0\n",
            "easy-install.pth": "./numpy-2.1.0-py3.egg\n",
        },
    ],
    ids=["egg-info", "egg"],
)
def test_eggs_are_replaced_and_put_back(install, undo, tmp_path, files):
    venv = make_venv(tmp_path / "env")
    for name, text in files.items():
        (venv / SITE / name).parent.mkdir(parents=True, exist_ok=True)
        (venv / SITE / name).write_text(text)
    before = contents_of(venv)
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert (list(venv.rglob("numpy/old.py")), "numpy==1.26.4" in frozen(venv)) == ([], True)
    undo(venv)
    assert contents_of(venv) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("is_new", [False, True])
def test_interruption_loses_nothing(oldflame, undo, index, lived_in, stop, is_new):
    before = contents_of(lived_in)
    venv = lived_in / "new/env" if is_new else lived_in
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"import": "hang"})
    process = oldflame.start("install", *FROM_USUAL_INDEX, "--venv", venv, "--yes")
    assert any(line.startswith("Checking") for line in process.stderr)
    process.send_signal(stop)
    process.communicate()
    if stop == signal.SIGKILL:
        assert oldflame("doctor", "--venv", venv, *GTX_780).status == 1
        mine = [] if is_new else [edit_unseen(venv / SITE / "numpy/__init__.py")]
        assert not undo(venv, "--dry-run")["undone"]
        undo(venv)
        assert set_aside(venv) == mine
    else:
        assert process.returncode == 3
    assert contents_of(lived_in) == before


def test_missing_saved_copy_stops_the_undo_before_it_starts(install, undo, lived_in):
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    next(lived_in.glob(".oldflame/journal/1/files/*")).unlink()
    before = contents_of(lived_in)
    assert "is missing" in undo(lived_in, status=3)["error"]["message"]
    assert contents_of(lived_in) == before


@pytest.mark.parametrize("seed", range(3))
def test_kills_at_random_points_never_cost_the_original(oldflame, index, tmp_path, seed):
    chance = random.Random(seed)
    modules = {f"torch/old/{number}.py": b"" for number in range(8)}
    venv = make_venv(
        tmp_path / "env",
        torch_wheel(tmp_path, "1.13.1", extra=modules),
        wheel(tmp_path, "numpy", "2.1.0", {"numpy/__init__.py": b"# 2", "numpy/_core.py": b""}),
        wheel(tmp_path, "scatter", "1", {"scatter/_C.so": library(container("sm_37"))}),
    )
    original = contents_of(venv)
    undo = ["install", "--undo", "--venv", venv, "--yes"]
    # Each with about as many changes to files as it makes.
    commands = [
        (["install", *FROM_USUAL_INDEX, "--venv", venv, "--yes"], 260),
        (["install", *FROM_USUAL_INDEX, "--venv", venv, "--yes"], 260),
        (undo, 130),
        (["retarget", venv], 45),
        (["retarget", venv, "--undo"], 25),
    ]
    healthy = dict(oldflame.env)
    statuses = []
    for _ in range(14):
        command, changes = chance.choice(commands)
        oldflame.env |= {
            "LD_PRELOAD": str(PROGRAM.parent / "tests/faults.so"),
            "FAULT": chance.choice(["kill", "kill", "kill", "full"]),
            "FAULT_AT": str(chance.randrange(1, changes)),
        }
        statuses.append(oldflame(*command).status)
        oldflame.env = dict(healthy)
        if chance.random() < 0.4:
            between = [
                ["inspect", venv, *GTX_780],
                ["cache", "--clear"],
                commands[0][0],
                ["retarget", venv],
            ]
            assert oldflame(*chance.choice(between)).status >= 0
    assert -signal.SIGKILL in statuses
    while oldflame(*undo).status == 0:
        pass
    oldflame.json("retarget", venv, "--undo")
    assert contents_of(venv) == original
    assert not list(oldflame.folder.glob("cache/tmp/*"))


def test_rolls_back_and_undoes_on_a_full_disk(oldflame, install, undo, lived_in):
    before = contents_of(lived_in)
    healthy = dict(oldflame.env)
    full = healthy | {"LD_PRELOAD": str(PROGRAM.parent / "tests/faults.so"), "FAULT": "no data"}
    install(*FROM_USUAL_INDEX, "--venv", lived_in)
    oldflame.env = full | {"FAULT_AT": "1"}
    undo(lived_in)
    assert contents_of(lived_in) == before

    # A search for a moment at which the disk fills while the environment is being changed.
    early, late = 1, 512
    while late - early > 1:
        middle = (early + late) // 2
        oldflame.env = full | {"FAULT_AT": str(middle)}
        run = oldflame("install", *FROM_USUAL_INDEX, "--venv", lived_in, "--yes")
        if run.status == 0:
            undo(lived_in)
        assert contents_of(lived_in) == before
        if "Putting the environment back" in run.err and "Installing into" in run.err:
            return
        early, late = (early, middle) if run.status == 0 else (middle, late)
    pytest.fail("the disk never filled in the middle of the install")


def test_part_file_of_a_killed_run_is_removed_by_the_next(oldflame, tmp_path):
    original = torch_wheel(tmp_path)
    healthy = dict(oldflame.env)
    faults = str(PROGRAM.parent / "tests/faults.so")
    oldflame.env |= {"LD_PRELOAD": faults, "FAULT": "kill", "FAULT_AT": "1"}
    assert oldflame("retarget", original, "--output", "out").status == -signal.SIGKILL
    (tmp_path / "out/film.1.part").touch()
    assert len(list(tmp_path.glob("out/*.part"))) == 2
    oldflame.env = healthy
    oldflame.json("retarget", original, "--output", "out")
    assert [path.name for path in tmp_path.glob("out/*.part")] == ["film.1.part"]
