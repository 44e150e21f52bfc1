"""`fix`: an application's own environment, repaired in place."""

import pytest
from support.installing import SITE, UV, frozen, make_venv
from support.packages import contents_of, torch_wheel, wheel
from support.program import GTX_780, output_of

pytestmark = pytest.mark.linux_only
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "580.95.05"]


def pytorch(folder, version, cuda, *targets):
    source = f"__version__ = '{version}'\ncuda: Optional[str] = '{cuda}'\n"
    return torch_wheel(folder, version, targets, extra={"torch/version.py": source.encode()})


@pytest.fixture
def fix(install, index):
    for version in ("2.7.1", "2.8.0", "2.14.1"):
        pytorch(index.folder / "whl/cu126/torch", f"{version}+cu126", "12.6", "sm_60")
    return lambda *arguments, **options: install(*arguments, command="fix", **options)


@pytest.fixture
def application(tmp_path):
    """Makes an application's folder whose venv has that PyTorch, for newer cards only."""

    def make(version, *wheels, requirements="torch\n", environment="venv"):
        (tmp_path / "app").mkdir()
        (tmp_path / "app/requirements.txt").write_text(requirements)
        torch = pytorch(tmp_path, version, "13.0", "sm_75")
        return make_venv(tmp_path / "app" / environment, torch, *wheels)

    return make


def test_nearest_release_with_its_companion_and_back(oldflame, fix, index, application, tmp_path):
    module = {"torchvision/__init__.py": b""}
    wheel(index.folder / "whl/cu126/torchvision", "torchvision", "0.29.1+cu126", module)
    venv = application("2.16.0", wheel(tmp_path, "torchvision", "0.29.2", module, ["torch>=2.14"]))
    before = contents_of(tmp_path / "app")
    assert fix("app", *GTX_1080, "--dry-run")["route"]["torch"] == "2.14.1"
    assert contents_of(tmp_path / "app") == before
    answer = fix("app", *GTX_1080)
    assert answer["python"] == str(venv / "bin/python")
    assert "compile" in answer["hook"]
    assert frozen(venv) == ["numpy==2.1.0", "torch==2.14.1+cu126", "torchvision==0.29.1+cu126"]
    assert not fix("app", *GTX_1080)["changed"]
    oldflame.json("fix", "app", "--undo")
    assert contents_of(tmp_path / "app") == before


@pytest.mark.parametrize(
    ("installed", "requirements", "needs", "taken"),
    [
        ("2.8.0", "torch\n", "torch", "2.8.0"),
        ("2.16.0", "torch==2.8.0\n", "torch", "2.8.0"),
        ("2.16.0", "torchvision==0.22.1\n", "torch", "2.7.1"),
        ("2.16.0", "torch==2.16.0\n", "torch", "2.14.1"),
        ("2.16.0", "", "torch<2.8", "2.7.1"),
    ],
)
def test_keeps_to_what_is_installed_or_pinned(
    fix, index, application, tmp_path, installed, requirements, needs, taken
):
    pytorch(index.folder / "simple/torch", "2.7.1", "12.6", "sm_60")
    user = wheel(tmp_path, "user", "1", {"user.py": b""}, [needs])
    application(installed, user, requirements=requirements)
    assert fix("app", *GTX_1080, "--dry-run")["route"]["torch"] == taken


@pytest.mark.parametrize(("installed", "nearest"), [("2.4.1", "2.4.1"), ("2.16.0", "2.7.1")])
def test_doctor_names_the_release_that_it_takes(
    oldflame, fix, index, application, installed, nearest
):
    """A new environment would get 2.3.1, the last whose cuDNN serves the card."""
    pytorch(index.folder / "whl/cu118/torch", f"{nearest}+cu118", "11.8", "sm_37")
    application(installed)
    findings = oldflame.json("doctor", "--app", "app", *GTX_780, status=1)["findings"]
    assert f"PyTorch {nearest}" in findings[1]["summary"]
    assert fix("app", *GTX_780, "--dry-run")["route"]["torch"] == nearest


def test_packages_that_do_not_fit_the_new_pytorch_move_with_it(fix, index, application, tmp_path):
    index.add("kernels", "1", requires=["torch==2.14.1"])
    index.add("models", "1.0")
    rejects = {"models.py": b"import torch; assert torch.__version__ >= '2.16', 'needs torch 2.16'"}
    index.add("patched", "1.0")
    venv = application(
        "2.16.0",
        index.add("kernels", "2", requires=["torch==2.16.0"]),
        index.add("models", "2.0", rejects, ["torch"]),
        index.add("patched", "2.0", {"patched.py": b"raise ImportError('torch.old')"}, ["torch"]),
        wheel(tmp_path, "broken", "1", {"broken.py": b"import absent"}, ["torch"]),
    )
    answer = fix("app", *GTX_1080)
    assert {"kernels==1", "models==1.0", "broken==1", "patched==1.0"} <= set(frozen(venv))
    assert [held["package"] for held in answer["held_back"]] == ["kernels", "models", "patched"]
    assert "broken does not import, for a reason that is not PyTorch's" in answer["notes"][0]


def test_package_with_no_version_that_imports_is_left_and_all_else_repaired(
    fix, index, application
):
    rejects = {"models.py": b"import torch; assert torch.__version__ >= '2.16', 'needs torch 2.16'"}
    venv = application("2.16.0", index.add("models", "2.0", rejects, ["torch"]))
    (left,) = fix("app", *GTX_1080, status=1)["left"]
    assert (left["cause"], "needs torch 2.16" in left["summary"]) == (
        "package-does-not-import",
        True,
    )
    assert {"models==2.0", "torch==2.14.1+cu126"} <= set(frozen(venv))


def test_unknown_pytorch_that_serves_the_card_is_not_replaced(fix, tmp_path):
    venv = make_venv(tmp_path / "env", pytorch(tmp_path, "9.0.0", "12.6", "sm_60"))
    assert fix(venv, *GTX_1080)["route"] is None
    assert frozen(venv) == ["torch==9.0.0"]


def test_package_that_no_release_suits_is_named(fix, index, application, tmp_path):
    venv = application("2.16.0", wheel(tmp_path, "mine", "1", {"mine.py": b""}, ["torch>=2.16"]))
    before = contents_of(venv)
    assert "mine 1 needs torch>=2.16" in fix("app", *GTX_1080, status=1)["error"]["message"]
    assert contents_of(venv) == before
    assert not [name for name, _ in index.downloads if name.startswith("torch-")]
    insisted = fix("app", *GTX_1080, "--torch", "2.14.1", status=1)
    assert (insisted["installed"], insisted["left"][0]["cause"]) == (
        True,
        "package-rejects-pytorch",
    )


def test_installed_pytorch_is_relabelled_where_it_lies(oldflame, fix, index, tmp_path):
    numpy = index.folder / "simple/numpy/numpy-2.1.0-py3-none-any.whl"
    venv = make_venv(tmp_path / "env", pytorch(tmp_path, "2.0.1", "11.7", "sm_37"), numpy)
    before = contents_of(venv)
    oldflame.env["VIRTUAL_ENV"] = str(venv)
    assert fix(*GTX_780)["route"]["steps"][0] == "Keep the PyTorch 2.0.1 that is installed"
    assert frozen(venv) == ["numpy==1.26.4", "torch==2.0.1"]
    assert not [name for name, _ in index.downloads if name.startswith("torch-")]
    assert oldflame.json("inspect", venv, *GTX_780)["verdict"] == "runs"
    oldflame.json("fix", "--undo")
    assert contents_of(venv) == before


def test_says_what_would_make_the_launcher_reinstall(oldflame, fix, application, tmp_path):
    application("2.16.0")
    for name in ("webui.py", "launch.py", "webui-user.bat", "webui.sh", "modules/launch_utils.py"):
        (tmp_path / "app" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "app" / name).touch()
    assert "--reinstall-torch" in fix("app", *GTX_1080)["launcher_note"]


@pytest.mark.parametrize("has_own_settings", [False, True])
def test_uv_project_survives_a_sync(oldflame, fix, index, application, tmp_path, has_own_settings):
    venv = application("2.16.0", environment=".venv")
    pytorch(index.folder / "simple/torch", "2.16.0", "13.0", "sm_75")
    project = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["torch", "numpy"]'
    if has_own_settings:
        project += (
            '\n\n[tool.uv]\nconstraint-dependencies = [\n  "numpy!=2.1.0",\n]\n\n'
            '[tool.uv.sources]\ntorch = [\n  { index = "own" },\n]\n\n'
            f'[[tool.uv.index]]\nname = "own"\nurl = "{index.url}/simple"\n'
        )
    (tmp_path / "app/pyproject.toml").write_text(project)
    (tmp_path / "app/uv.lock").write_text("")
    assert fix("app", *GTX_1080)["project_file"] == str(tmp_path / "app/pyproject.toml")
    oldflame.json("cache", "--clear")
    (tmp_path / "app/uv.lock").unlink()
    user = {name: value for name, value in oldflame.env.items() if name != "UV_NO_CONFIG"}
    output_of(
        UV,
        "--no-cache",
        "sync",
        "--default-index",
        f"{index.url}/simple",
        cwd=tmp_path / "app",
        env=user,
    )
    assert frozen(venv) == [
        f"numpy=={'1.26.4' if has_own_settings else '2.1.0'}",
        "torch==2.14.1+cu126",
    ]
    oldflame.json("fix", "app", "--undo", "--force")
    assert (tmp_path / "app/pyproject.toml").read_text() == project
    assert (venv / SITE / "torch-2.16.0.dist-info").exists()
    assert not (tmp_path / "app/oldflame-wheels").exists()


def test_project_is_edited_only_with_consent(oldflame, fix, index, application, tmp_path):
    application("2.16.0", environment=".venv")
    (tmp_path / "app/pyproject.toml").write_text('[project]\nname = "app"\n')
    (tmp_path / "app/uv.lock").write_text("")
    run = oldflame("fix", "app", *GTX_1080, "--torch-index", f"{index.url}/whl", typed="y\nn\n")
    assert (run.status, "override-dependencies = [" in run.out) == (0, True)
    assert (tmp_path / "app/pyproject.toml").read_text() == '[project]\nname = "app"\n'


def test_folders_that_say_too_little(oldflame, fix, tmp_path):
    def message(*arguments):
        return fix(*arguments, *GTX_1080, status=2)["error"]["message"]

    (tmp_path / "photos").mkdir()
    assert "there is no application or Python environment" in message()
    oldflame.env["VIRTUAL_ENV"] = str(make_venv(tmp_path / "other/active"))
    assert "there is no application or Python environment" in message("photos")
    del oldflame.env["VIRTUAL_ENV"]
    assert "absent" in message("absent")
    (tmp_path / "photos/requirements.txt").touch()
    assert "oldflame install -r" in message("photos")
    for name in ("venv", ".venv"):
        make_venv(tmp_path / "photos" / name)
    assert "holds several environments" in message("photos")


def test_other_package_with_device_code_is_taken_back_to_a_release_for_the_card(
    fix, index, application
):
    index.add("onnxruntime-gpu", "1.19.2")
    venv = application("2.16.0", index.add("onnxruntime-gpu", "1.32.0"))
    (held,) = fix("app", *GTX_1080)["held_back"]
    assert (held["package"], held["newest"]) == ("onnxruntime-gpu", "1.32.0")
    assert "onnxruntime-gpu==1.19.2" in frozen(venv)
