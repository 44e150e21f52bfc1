"""pip and uv still work after a repair, and do not undo it."""

import subprocess

import pytest
from support.installing import (
    BASE_PYTHON,
    FROM_USUAL_INDEX,
    REQUEST,
    SITE,
    UV,
    as_user,
    frozen,
    make_venv,
    pip,
)
from support.packages import torch_wheel, wheel
from support.program import GTX_780, output_of
from support.projects import source_project

pytestmark = pytest.mark.linux_only


def test_pip_in_a_moved_environment_with_settings_of_its_own(oldflame, install, index, tmp_path):
    torch_wheel(index.folder / "whl/cu118/torch", "2.0.1+cu118")
    audio = {"torchaudio/__init__.py": b""}
    wheel(index.folder / "whl/cu118/torchaudio", "torchaudio", "2.0.2+cu118", audio)
    venv = make_venv(tmp_path / "env")
    (tmp_path / "held.txt").write_text("alpha==1\n")
    settings = f"[install]\n    constraint = {tmp_path}/held.txt\n    no-compile = yes\n"
    (venv / "pip.conf").write_text(settings)
    install(*REQUEST, "--venv", venv)
    assert (venv / "pip.conf").read_text() == settings

    venv = venv.rename(tmp_path / "Zoë's #1 100%")
    index.add("alpha", "1")
    index.add("alpha", "2")
    extension = source_project(tmp_path / "extension", "extension", build_requires=["torch"])
    pip(venv, "install", "-U", extension, "alpha", "torchaudio", "numpy", env=as_user(oldflame))
    held = {"alpha==1", "extension==1.0", "numpy==1.26.4", "torchaudio==2.0.2+cu118"}
    assert held <= set(frozen(venv))


def test_each_way_of_starting_pip_is_held(oldflame, install, index, tmp_path):
    """The stand-ins for pip and uv print the arguments that they are left with."""
    venv = make_venv(tmp_path / "my env")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    for name in ("pip", "uv", "other"):
        (venv / SITE / name).mkdir()
        (venv / SITE / name / "__init__.py").touch()
        (venv / SITE / name / "__main__.py").write_text("import sys; print(*sys.argv[1:])")
    for name in ("pip3.11", "setup.py"):
        (tmp_path / name).write_text("import pip.__init__, sys; print(*sys.argv[1:])")
    file = venv / "oldflame-constraints.txt"

    def seen(command, **variables):
        words = [venv / "bin/python", "-B", *command.split()]
        return output_of(*words, cwd=tmp_path, env=oldflame.env | variables).strip()

    assert seen("-m pip -q install x") == f"-q install --constraint {file} x"
    assert seen("pip3.11 install x") == f"install --constraint {file} x"
    assert seen("-m uv pip install x") == f"pip install --constraint {file.as_uri()} x"
    for elsewhere in ("-m pip install --target=y x", "-m pip --python y install x"):
        assert "--constraint" not in seen(elsewhere)
    for other in ("-m pip show install", "-m other install", "setup.py install"):
        assert "--constraint" not in seen(other)
    assert seen("-m pip install x", OLDFLAME_CONSTRAINTS="0") == "install x"

    file.write_text("some-package<2  # Newer versions fail.\n")
    command = [venv / "bin/python", "-B", "-m", "pip", "install", "Some_Package>=1"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert told == "oldflame holds some-package<2 here. Newer versions fail.\n"


def test_setting_of_an_earlier_release_is_taken_out(install, tmp_path):
    venv = make_venv(tmp_path / "env")
    moved = "    file:///gone/oldflame-constraints.txt\n"
    (venv / "pip.conf").write_text(f"[install]\nconstraint =\n{moved}    timeout = 99\n")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    assert (venv / "pip.conf").read_text() == "[install]\n    timeout = 99\n"


def test_uv_workspace_starts_from_anywhere(oldflame, install, index, tmp_path):
    torch_wheel(index.folder / "simple/torch", "2.5.1", ("sm_50",))
    app = tmp_path / "app"
    source_project(app / "lib", "lib")
    index.add("lib", "9")
    (app / "tools/train").mkdir(parents=True)
    project = (
        '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = {}\n'
    )
    (app / "tools/train/pyproject.toml").write_text(project.format("train", ["torch", "numpy>=2"]))
    (app / "pyproject.toml").write_text(
        project.format("app", ["torch>=2", "lib"])
        + '[tool.uv]\nworkspace.members = ["tools/*"]\n'
        + 'sources = { torch = { index = "gpu" }, lib = { path = "lib" } }\n'
        + f'index = [{{ name = "gpu", url = "{index.url}/simple", default = true }}]\n'
    )
    del oldflame.env["UV_NO_CONFIG"]
    user = oldflame.env | {"UV_CACHE_DIR": str(tmp_path / "uv"), "UV_PYTHON": BASE_PYTHON}
    output_of(UV, "sync", "--all-packages", cwd=app, env=user)
    lock = (app / "uv.lock").read_text()
    install("app", *GTX_780, "--cuda", "11.7", command="fix")

    moved = app.rename(tmp_path / "my app")
    for option, folder in (("--frozen", moved), ("--locked", moved / "tools/train")):
        output_of(UV, "run", option, "python", "-c", "import torch", cwd=folder, env=user)
    assert {"lib==1.0", "numpy==1.26.4", "torch==2.0.1"} <= set(frozen(moved / ".venv"))
    assert oldflame.json("inspect", moved / ".venv", *GTX_780)["verdict"] == "runs"

    moved.rename(app)
    oldflame.json("fix", "app", "--undo", "--yes")
    assert (app / "uv.lock").read_text() == lock
    assert "torch==2.5.1" in frozen(app / ".venv")


def test_a_package_for_the_installed_release_does_not_fetch_that_again(
    oldflame, install, index, tmp_path
):
    version = {"torch/version.py": b"__version__ = '2.0.1+cu117'\ncuda = '11.7'\n"}
    torch_wheel(index.folder / "simple/torch", extra=version)
    venv = make_venv(tmp_path / "env")
    install(*FROM_USUAL_INDEX, "--venv", venv)
    oldflame.json("cache", "--clear")
    index.add("alpha", "1")
    index.downloads.clear()
    install("alpha", *REQUEST, "--venv", venv)
    assert "alpha==1" in frozen(venv)
    assert not [name for name, _ in index.downloads if name.startswith("torch-")]
