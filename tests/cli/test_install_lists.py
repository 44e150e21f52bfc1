"""What pip or uv takes, oldflame takes with the same meaning."""

import hashlib

import pytest
from support.installing import (
    FROM_USUAL_INDEX,
    REQUEST,
    SITE,
    WITH_PIP_AND_UV,
    frozen,
    make_venv,
)
from support.packages import contents_of, torch_wheel, wheel
from support.program import GTX_780, output_of
from support.projects import source_project

pytestmark = pytest.mark.linux_only
WRONG_HASH = "--hash sha256:" + "0" * 64


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "env")


def hash_of(path):
    return "--hash=sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()


def printed(venv, code):
    return output_of(venv / "bin/python", "-B", "-c", code).strip()


@WITH_PIP_AND_UV
def test_addresses_passwords_extras_and_options(oldflame, install, index, venv, tmp_path):
    index.login = "me:s3cretPW"
    private = index.url.replace("//", "//me:s3cretPW@")
    oldflame.env |= {"PRIVATE": private, "PIP_INDEX_URL": f"{private}/simple"}
    with_extra = ["einsum; extra == 'fast'\nProvides-Extra: fast"]
    torch_wheel(index.folder / "simple/torch", requires=with_extra)
    index.add("einsum", "1")
    index.add("early", "1")
    index.add("early", "2rc1")
    deep = wheel(index.folder / "files", "deep", "1", {"deep.py": b""})
    needs = [f"deep @ {private}/files/{deep.name}"]
    mine = wheel(index.folder / "files", "mine", "1", {"mine.py": b""}, needs)
    wheel(tmp_path / "my wheels", "near", "1", {"near.py": b""})
    (index.folder / "more.txt").write_text("torch[fast]\nearly\n")
    (tmp_path / "list.txt").write_text(
        f'--pre --find-links "my wheels"\nnear\n${{PRIVATE}}/files/{mine.name}\n'
        "-r ${PRIVATE}/more.txt\n./gone-1-py3-none-win_amd64.whl; os_name == 'nt'\n"
    )
    answer = install("-r", "list.txt", *FROM_USUAL_INDEX, "--venv", venv)
    assert {"deep==1", "early==2rc1", "einsum==1", "mine==1", "near==1"} <= set(frozen(venv))
    stored = [path for path in (*venv.rglob("*"), *tmp_path.glob("cache/logs/*")) if path.is_file()]
    leaks = [path.name for path in stored if b"s3cretPW" in path.read_bytes()]
    assert (leaks, "s3cretPW" in str(answer)) == (["METADATA"], False)  # mine's own


def test_lines_that_only_pip_takes(install, venv, tmp_path):
    repository = source_project(tmp_path / "repository", "cloned")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        output_of(*git, *words)
    source_project(tmp_path / "tuned", "tuned")
    (tmp_path / "list.txt").write_text(
        f"-e git+{repository.as_uri()}#egg=cloned\n./tuned --config-settings fast=yes\n"
    )
    install("-r", "list.txt", *FROM_USUAL_INDEX, "--venv", venv)
    code = "import cloned, tuned; print(cloned.__file__, tuned.SETTINGS)"
    assert printed(venv, code) == f"{venv}/src/cloned/cloned.py {{'fast': 'yes'}}"


def test_hash_of_pytorch_chooses_the_file(install, index, venv, tmp_path):
    torch_wheel(index.folder / "whl/cu118/torch", "2.0.1+cu118")
    (tmp_path / "list.txt").write_text(f"torch==2.0.1 {WRONG_HASH}\n")
    answer = install("-r", "list.txt", *REQUEST, "--venv", venv, status=3)
    assert "your list gives hashes for torch" in answer["error"]["message"]
    assert frozen(venv) == []
    (usual,) = (index.folder / "simple/torch").iterdir()
    (tmp_path / "list.txt").write_text(f"torch==2.0.1 {hash_of(usual)}\n")
    install("-r", "list.txt", *REQUEST, "--venv", venv)
    assert "torch==2.0.1" in frozen(venv)


def test_list_that_requires_hashes_gets_nothing_without(install, index, venv, tmp_path):
    alpha = index.add("alpha", "1", requires=["beta"])
    index.add("beta", "1")
    (tmp_path / "list.txt").write_text(f"--require-hashes\nalpha==1 {hash_of(alpha)}\n")
    answer = install("-r", "list.txt", *FROM_USUAL_INDEX, "--venv", venv, status=3)
    assert ("has no hash for beta==1" in answer["error"]["message"], frozen(venv)) == (True, [])


def test_project_gets_its_own_packages_and_no_strangers(install, index, venv, tmp_path):
    for name in ("near", "tied", "ranked"):
        index.add(name, "9")
    for name in ("tied", "ranked"):
        wheel(index.folder / f"{name}-index/{name}", name, "1", {f"{name}.py": b""})
    source_project(tmp_path / "app/near", "near")
    (tmp_path / "app/pyproject.toml").write_text(
        '[project]\nname = "app"\ndependencies = ["torch", "near", "tied", "ranked"]\n'
        '[tool.uv.sources]\nnear = { path = "near", editable = true }\ntied = { index = "own" }\n'
        f'[[tool.uv.index]]\nname = "own"\nurl = "{index.url}/tied-index"\nexplicit = true\n'
        f'[[tool.uv.index]]\nurl = "{index.url}/ranked-index"\n'
    )
    install("-r", "app/pyproject.toml", *FROM_USUAL_INDEX, "--venv", venv)
    assert {"near==1.0", "tied==1", "ranked==1"} <= set(frozen(venv))
    assert printed(venv, "import near; print(near.__file__)") == f"{tmp_path}/app/near/near.py"


def test_dependencies_that_only_a_build_tells(install, index, venv, tmp_path):
    index.add("alpha", "1")
    dynamic = '[project]\nname = "app"\nversion = "1.0"\ndynamic = ["dependencies"]\n'
    source_project(tmp_path / "app", "app", requires=["alpha"], more=dynamic)
    install("-r", "app/pyproject.toml", *FROM_USUAL_INDEX, "--venv", venv)
    assert [line for line in frozen(venv) if line.startswith("a")] == ["alpha==1"]


@pytest.mark.parametrize("kind", ["git", "develop"])
def test_own_package_is_never_replaced_from_an_index(install, index, lived_in, tmp_path, kind):
    index.add("mine", "0.3")
    index.add("user", "1", requires=["mine<1"])
    metadata = "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n"
    if kind == "develop":
        (tmp_path / "work/mine.egg-info").mkdir(parents=True)
        (tmp_path / "work/mine.egg-info/PKG-INFO").write_text(metadata)
        (lived_in / SITE / "mine.egg-link").write_text(f"{tmp_path / 'work'}\n.")
    else:
        (info := lived_in / SITE / "mine-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(metadata)
        (info / "RECORD").touch()
        (info / "direct_url.json").write_text(
            '{"url": "https://example.invalid/mine", "vcs_info": {"vcs": "git", "commit_id": "1a"}}'
        )
    before = contents_of(lived_in)
    answer = install("user", *GTX_780, "--cuda", "11.7", "--venv", lived_in, status=1)
    assert "never exchanged for a package of that name" in answer["error"]["message"]
    assert contents_of(lived_in) == before


def test_users_constraints_hold_or_are_named(oldflame, install, venv, tmp_path):
    oldflame.env["PIP_CONSTRAINT"] = "held.txt"
    (tmp_path / "held.txt").write_text("numpy==2.1.0\n")
    answer = install(*FROM_USUAL_INDEX, "--venv", venv, status=1)
    assert "in held.txt, have a line about numpy" in answer["error"]["message"]
    (tmp_path / "held.txt").write_text("numpy==1.26.3\ntorch==2.5.1\n")
    notes = install(*FROM_USUAL_INDEX, "--venv", venv)["notes"]
    assert "numpy==1.26.3" in frozen(venv)
    assert any("Your constraint torch==2.5.1 was set aside" in note for note in notes)
