"""Environments just as earlier releases left them, from tests/released."""

import base64
import json
import os
import shutil
import zlib

import pytest
from support.installing import SITE, make_venv
from support.packages import contents_of
from support.program import ROOT

pytestmark = pytest.mark.linux_only


def lay_out(folder, files):
    """Writes files in the order of their age, as tests/released keeps them."""
    for number, (name, packed) in enumerate(files.items()):
        path = folder / name.replace("SITE", SITE)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = zlib.decompress(base64.b64decode(packed))
        is_record = name.startswith(".oldflame") and name.endswith("record.json")
        path.write_bytes(
            text.replace(b"lib/python3.11/site-packages", SITE.encode()) if is_record else text
        )
        os.utime(path, (1e9 + number, 1e9 + number))


def environment(folder, file, original, state):
    """The environment in that state, and what it held before."""
    states = json.loads((ROOT / "tests/released" / file).read_text())
    venv = make_venv(folder / "env")
    lay_out(venv, states[original])
    before = contents_of(venv)
    shutil.rmtree(venv / SITE)
    lay_out(venv, states[state])
    return venv, before


def needs_python_311():
    if SITE != "lib/python3.11/site-packages":
        pytest.skip("the records' hashes come from paths with Python 3.11 in them")


@pytest.mark.parametrize(
    ("state", "command"),
    [
        ("installed", ["install", "--undo", "--venv"]),
        ("killed", ["install", "--undo", "--venv"]),
        ("retargeted", ["retarget", "--undo"]),
    ],
)
def test_undoes_what_0_1_0_did(oldflame, tmp_path, state, command):
    if state == "retargeted":
        needs_python_311()
    venv, original = environment(tmp_path, "environments.json", "original", state)
    assert oldflame.json(*command, venv)["restored"]
    assert contents_of(venv) == original


@pytest.mark.parametrize("state", ["repaired", "repaired and retargeted", "killed"])
def test_shows_and_undoes_what_0_2_0_did(oldflame, tmp_path, state):
    venv, original = environment(tmp_path, "environments-0.2.0.json", "original", state)
    first = oldflame.json("history", venv)["changes"][0]
    assert {"name": "torch", "before": "2.5.1", "after": "2.0.1"} in first["packages"]
    assert (first["time"], first["finished"]) == (None, state != "killed")
    assert "torch" in oldflame.json("fix", "--undo", venv)["restored"]
    assert contents_of(venv) == original


def test_undoes_what_0_2_0_had_conda_do(oldflame, tmp_path):
    needs_python_311()
    file = "environments-0.2.0.json"
    venv, original = environment(tmp_path, file, "conda original", "conda repaired")
    later = "==> 2027-01-03 10:00:00 <==\n# cmd: conda install editor\n+editor-1.0-0\n"
    history = venv / "conda-meta/history"
    history.write_text(history.read_text() + later)
    assert oldflame.json("fix", "--undo", venv)["kept"] == []
    assert history.read_text() == "# the user's own\n" + later
    history.write_text("# the user's own\n")
    assert contents_of(venv) == original
