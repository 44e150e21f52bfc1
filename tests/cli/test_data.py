"""A user's folder of tables, which amends the built-in catalog."""

import shutil
import tarfile
from pathlib import Path

import pytest
from support.program import GTX_780, ON_WINDOWS, PROGRAM, ROOT

PASCAL = ["--gpu", "GTX 1080", "--os", "linux"]
RELEASE = 'releases = [{ torch = "7.0.0", evidence = "reported", source = "a test" }]\n'
WHEELS = """
defaults.wheels = {{ os = "linux", python = "3.12", evidence = "reported", source = "a test" }}
wheels = [{{ {} }}]
"""
NEW_WHEEL = 'torch = "7.0.0", cuda = "12.6", archs = "6.0"'


@pytest.fixture
def overlay(oldflame):
    def use(header="format = 2", **files):
        named = {f"{name}.toml": text for name, text in files.items()}
        oldflame.use_data({"catalog.toml": header} | named)
        return oldflame.folder / "data"

    return use


@pytest.fixture
def first_release_data(oldflame):
    """data/ as oldflame 0.1.0 had it, which people copied to make their folders."""
    with tarfile.open(Path(__file__).with_name("data-0.1.0.tar.xz")) as archive:
        return {
            Path(member.name).name: archive.extractfile(member).read().decode()
            for member in archive
            if member.isfile()
        }


def best(oldflame, *arguments):
    route = oldflame.json("plan", *arguments)["routes"][0]
    return route["kind"], route["torch"], route["cuda"]


def test_rows_are_added_beside_the_built_in_ones(oldflame, overlay):
    overlay(releases=RELEASE, official=WHEELS.format(NEW_WHEEL))
    assert best(oldflame, *PASCAL) == ("official", "7.0.0", "12.6")
    assert best(oldflame, *PASCAL, "--torch", "2.14.1") == ("official", "2.14.1", "12.6")
    assert "catalog_notes" not in oldflame.json("plan", *PASCAL)


@pytest.mark.parametrize(
    ("row", "newest"),
    [
        ('torch = "2.14.0 2.14.1", cuda = "12.6", archs = "7.5"', "2.13.0"),
        ('torch = "2.14.1", cuda = "12.6", archs = "7.5"', "2.14.0"),
        ('torch = "2.14.0 2.14.1", cuda = "12.6", remove = true', "2.13.0"),
    ],
    ids=["whole row", "one binary of a row", "removed"],
)
def test_a_row_replaces_the_one_about_the_same_thing(oldflame, overlay, row, newest):
    overlay(official=WHEELS.format(row))
    assert best(oldflame, *PASCAL, "--route", "official") == ("official", newest, "12.6")


def test_a_replaced_row_keeps_its_place_behind_more_particular_ones(oldflame, overlay):
    overlay(
        drivers="""branches = [{ archs = "3.0-3.7", os = "windows", newest = "475.99", \
            cards = "Kepler cards", evidence = "reported", source = "a test" }]"""
    )
    for card, driver in [("GTX 780", "475.99"), ("GTX 660M", "426.00")]:
        plan = oldflame("plan", "--gpu", card, "--os", "windows", "--json").json
        assert plan["machine"]["driver"] == driver


def test_a_removal_that_fits_no_row_is_noted(oldflame, overlay):
    overlay(official=WHEELS.format('torch = "2.14.1", cuda = "12.6", remove = true'))
    assert "fits no row" in oldflame.json("plan", *PASCAL)["catalog_notes"][0]


def test_a_card_is_added(oldflame, overlay):
    (overlay() / "gpus.tsv").write_text("fffe\tGP104\t 6.1 \tdesktop\tGeForce GTX 1099\r\n")
    for name in ["GTX 1099", "10de:fffe", "GTX 1080"]:
        assert oldflame.json("plan", "--gpu", name)["machine"]["gpus"][0]["cc"] == "6.1"


def test_releases_can_be_cut_off(oldflame, overlay):
    overlay(releases='last_release = "2.8.0"')
    assert best(oldflame, *PASCAL) == ("official", "2.8.0", "12.6")
    assert oldflame.json("plan", *PASCAL, "--torch", ">2.8", status=1)["routes"] == []


def test_what_may_be_misspelt_is_ignored_with_a_note(oldflame, overlay):
    overlay(
        "format = 2\nsigned = true",
        releases=RELEASE + "moons = [{ name = 'Io' }]",
        official=WHEELS.format(NEW_WHEEL + ', colour = "green", since = "0.2.0"'),
        weather="",
    )
    assert best(oldflame, *PASCAL) == ("official", "7.0.0", "12.6")
    run = oldflame("plan", *PASCAL, "--json")
    for what in ["'signed'", "'moons'", "'colour'", "weather.toml"]:
        assert what in " ".join(run.json["catalog_notes"])
        assert what in " ".join(run.err.split())
    assert "since" not in run.err


@pytest.mark.parametrize(
    ("header", "files", "message"),
    [
        ("", {}, "catalog.toml:1: 'format' must be given"),
        ("format = 1", {}, "'format' must be 2"),
        ("format = 3", {}, "format 3 is that of a later oldflame"),
        (
            "format = 2",
            {"releases": RELEASE, "official": WHEELS.format(NEW_WHEEL + ', os = "plan9"')},
            "'os' must be linux or windows",
        ),
        (
            "format = 2",
            {"releases": "\nreleases = 3"},
            "releases.toml:2: 'releases' must be a list",
        ),
        ("format = 2", {"releases": "releases = [{"}, "releases.toml:1: "),
        ("format = 2", {"releases": 'last_release = "0.1"'}, "no release is left"),
        (
            "format = 2",
            {"official": WHEELS.format(NEW_WHEEL)},
            "official.toml:3: releases.toml has",
        ),
        # The built-in file's defaults would claim its evidence for the user's row.
        ("format = 2", {"releases": 'releases = [{ torch = "7.0" }]'}, "'evidence' must be given"),
    ],
)
def test_a_bad_overlay_is_named_by_its_path_and_line(oldflame, overlay, header, files, message):
    overlay(header, **files)
    said = oldflame.json("plan", *PASCAL, status=2)["error"]["message"]
    assert message in said
    assert str(oldflame.folder / "data") in said.replace("\\", "/")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_are_read_as_notepad_saves_them(oldflame, overlay, encoding):
    folder = overlay(releases=RELEASE, official=WHEELS.format(NEW_WHEEL))
    for file in folder.iterdir():
        file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert best(oldflame, *PASCAL) == ("official", "7.0.0", "12.6")


def test_a_folder_beside_the_program_is_found(oldflame, overlay):
    home = oldflame.folder / "application"
    home.mkdir()
    overlay(releases=RELEASE, official=WHEELS.format(NEW_WHEEL)).rename(home / "oldflame-data")
    del oldflame.env["OLDFLAME_DATA"]
    oldflame.command[-1] = shutil.copy(PROGRAM, home)
    if ON_WINDOWS:
        for library in PROGRAM.parent.glob("*.dll"):
            shutil.copy(library, home)
    assert best(oldflame, *PASCAL) == ("official", "7.0.0", "12.6")
    run = oldflame("plan", *PASCAL, "--json")
    assert run.json["catalog_folder"].endswith("oldflame-data")
    assert f"amended by {run.json['catalog_folder']}" in run.err
    (home / "oldflame-data/catalog.toml").unlink()
    assert "needs a file catalog.toml" in oldflame("plan", *PASCAL).err


def test_a_copy_of_the_built_in_data_changes_nothing(oldflame):
    oldflame.env.pop("OLDFLAME_DATA", None)
    expected = oldflame("plan", *GTX_780, "--json")
    oldflame.use_data({file.name: file.read_text() for file in (ROOT / "data").iterdir()})
    amended = oldflame.json("plan", *GTX_780)
    amended.pop("catalog_folder", None)
    assert amended == expected.json


@pytest.mark.parametrize(
    "command",
    [
        ["doctor", *GTX_780],
        ["plan", *GTX_780],
        ["explain", "log.txt", *GTX_780],
        ["install", *GTX_780, "--python", "3.11", "--venv", "env", "--dry-run"],
        ["build", *GTX_780, "--os", "linux", "--torch", "2.0.1", "--dry-run"],
        ["build", "--gpu", "GTX 1080", "--os", "windows", "--torch", "2.6.0", "--dry-run"],
    ],
    ids=lambda command: command[0],
)
def test_a_folder_made_for_the_first_release_is_read_whole(oldflame, first_release_data, command):
    oldflame.use_data(first_release_data)
    (oldflame.folder / "log.txt").write_text("CUDA error: no kernel image is available\n")
    answer = oldflame(*command, "--json").json
    assert "error" not in answer
    assert "catalog_notes" not in answer


@pytest.mark.parametrize(
    "names", [["releases.toml"], ["official.toml"], ["measured.toml", "toolkits.toml", "gpus.tsv"]]
)
def test_so_is_one_with_only_some_of_its_files(oldflame, first_release_data, names):
    oldflame.use_data({name: first_release_data[name] for name in names})
    assert best(oldflame, *PASCAL) == ("official", "2.14.1", "12.6")


def test_its_files_still_replace_the_built_in_ones(oldflame, first_release_data):
    lines = first_release_data["official.toml"].splitlines(keepends=True)
    kept = "".join(line for line in lines if '"2.14.0 2.14.1", cuda = "12.6"' not in line)
    oldflame.use_data(first_release_data | {"official.toml": kept})
    assert best(oldflame, *PASCAL, "--route", "official") == ("official", "2.13.0", "12.6")
    # Its toolkits.toml does not say that driver 470 loads code from CUDA 11.8.
    k80 = ["--gpu", "K80", "--driver", "470.256.02", "--os", "linux"]
    assert best(oldflame, *k80) == ("official", "2.3.1", "11.8")
