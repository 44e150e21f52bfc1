"""Packages that do not import beside the PyTorch that the card can have."""

import pytest
from support.installing import FROM_USUAL_INDEX, WITH_PIP_AND_UV, frozen, make_venv
from support.packages import contents_of, torch_wheel, wheel

pytestmark = pytest.mark.linux_only
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "580.95.05"]


def pytorch(folder, version):
    source = f"__version__ = '{version}'\ncuda: Optional[str] = '12.6'\n"
    return torch_wheel(folder, version, ["sm_60"], extra={"torch/version.py": source.encode()})


def needs_torch(module, release):
    """A module that asks PyTorch for a name which came with that release."""
    is_new = f"[int(part) for part in torch.__version__.split('.')[:2]] >= {list(release)}"
    error = "ImportError('cannot import name Scaling from torch', name='torch')"
    return {f"{module}.py": f"import torch\nif not {is_new}: raise {error}".encode()}


@pytest.fixture
def application(index, tmp_path):
    """Makes an application with a PyTorch 2.7.1 that serves the card, and these wheels."""

    def make(requirements, *wheels):
        (tmp_path / "app").mkdir()
        (tmp_path / "app/requirements.txt").write_text(requirements)
        numpy = index.folder / "simple/numpy/numpy-2.1.0-py3-none-any.whl"
        return make_venv(tmp_path / "app/venv", pytorch(tmp_path, "2.7.1"), numpy, *wheels)

    return make


@pytest.fixture
def fix(install):
    return lambda *more, **options: install("app", *GTX_1080, *more, command="fix", **options)


def constraints(venv):
    text = (venv / "oldflame-constraints.txt").read_text()
    return [line.partition("#")[0].strip() for line in text.splitlines()]


@WITH_PIP_AND_UV
def test_optional_package_in_the_traceback_is_taken_back_and_held(
    oldflame, fix, index, application
):
    lazy = b"try: import quant\nexcept ImportError as error: raise RuntimeError('lazy') from error"
    for version in ("0.1", "0.2"):
        index.add("quant", version)
    index.add("quant", "0.3", needs_torch("quant", (2, 98)))
    (index.folder / "simple/quant/quant-0.2.5.tar.gz").write_bytes(b"no wheel, and no use")
    newest = index.add("quant", "0.4", needs_torch("quant", (2, 99)))
    venv = application("torch\nmodels\n", index.add("models", "1", {"models.py": lazy}), newest)
    before = contents_of(venv)
    (held,) = fix()["held_back"]
    assert (held["package"], held["version"], held["newest"]) == ("quant", "0.2", "0.4")
    assert "quant 0.4 does not import with PyTorch 2.7.1, which stops models" in held["reason"]
    assert frozen(venv) == ["models==1", "numpy==2.1.0", "quant==0.2", "torch==2.7.1"]
    assert "quant<=0.2" in constraints(venv)
    assert not fix()["changed"]
    oldflame.json("fix", "app", "--undo", "--yes")
    assert contents_of(venv) == before


@pytest.mark.parametrize(
    ("pin", "release", "result"),
    [
        ("torch", (2, 9), ["kitchen==2", "torch==2.14.1+cu126"]),
        ("torch<2.8", (2, 9), ["kitchen==1", "torch==2.7.1"]),
        ("torch", (2, 99), ["kitchen==1", "torch==2.7.1"]),
    ],
)
def test_newer_pytorch_comes_first_where_it_cures(fix, index, application, pin, release, result):
    for version in ("2.8.0", "2.14.1"):
        pytorch(index.folder / "whl/cu126/torch", f"{version}+cu126")
    index.add("kitchen", "1")
    venv = application(
        f"{pin}\nkitchen\n", index.add("kitchen", "2", needs_torch("kitchen", release))
    )
    fix()
    assert [line for line in frozen(venv) if "numpy" not in line] == result
    assert not [name for name, _ in index.downloads if name.startswith("torch-2.8")]


def test_each_further_change_is_asked_about(oldflame, index, application):
    pytorch(index.folder / "whl/cu126/torch", "2.14.1+cu126")
    index.add("kitchen", "1")
    venv = application("kitchen\n", index.add("kitchen", "2", needs_torch("kitchen", (2, 9))))
    command = ["fix", "app", *GTX_1080, "--torch-index", f"{index.url}/whl"]
    run = oldflame(*command, typed="y\nn\nn\n")
    assert (run.status, "kitchen==2" in frozen(venv)) == (1, True), run.out + run.err
    assert "A newer PyTorch should cure that" in " ".join(run.err.split())
    assert oldflame(*command, typed="y\nn\ny\n").status == 0
    assert {"kitchen==1", "torch==2.7.1"} < set(frozen(venv))


def test_what_no_allowed_version_cures_is_left_and_said(fix, index, application):
    index.add("kitchen", "1")
    venv = application("kitchen>=2\n", index.add("kitchen", "2", needs_torch("kitchen", (2, 99))))
    left = fix(status=1)["left"]
    assert "No other version within kitchen>=2" in " ".join(one["summary"] for one in left)
    assert "kitchen==2" in frozen(venv)


def test_optional_package_with_no_working_version_is_removed(fix, index, application):
    optional = b"import importlib.util\nif importlib.util.find_spec('quant'): import quant"
    quant = index.add("quant", "1", needs_torch("quant", (2, 99)))
    venv = application("models\n", index.add("models", "1", {"models.py": optional}), quant)
    assert "quant was removed" in fix()["notes"][0]
    assert frozen(venv) == ["models==1", "numpy==2.1.0", "torch==2.7.1"]


def test_one_cure_leads_to_the_next(fix, index, application):
    """The older version asks its helper for a name that the helper has since dropped."""
    index.add("models", "1", {"models.py": b"from hub import cached_download"}, ["hub"])
    index.add("hub", "1", {"hub.py": b"cached_download = 1"})
    index.add("hub", "2", {"hub.py": b"cached_download = 2"})
    models = index.add("models", "2", needs_torch("models", (2, 99)), ["hub"])
    venv = application("models\n", models, index.add("hub", "3"))
    fix()
    assert {"models<=1", "hub<=2"} < set(constraints(venv))
    assert {"models==1", "hub==2"} < set(frozen(venv))


def test_package_that_is_too_old_or_lacks_another_is_mended_too(fix, index, application, tmp_path):
    index.add("upscale", "2")
    index.add("setuptools", "80.9", {"pkg_resources.py": b""})
    index.add("helper", "1")
    venv = application(
        "upscale\nclip\ntool\n",
        index.add("upscale", "1", {"upscale.py": b"raise ImportError('torch has no _six')"}),
        index.add("clip", "1", {"clip.py": b"import pkg_resources"}),
        wheel(tmp_path, "tool", "1", {"tool.py": b"import helper"}, ["helper"]),
        index.add("setuptools", "84.0"),
    )
    fix()
    assert {"upscale==2", "clip==1", "helper==1"} < set(frozen(venv))
    assert list(venv.rglob("site-packages/pkg_resources.py"))


def test_bound_does_not_take_its_package_back_by_years(install, index, tmp_path):
    source = b"is_torch_available = lambda: True; PreTrainedModel = pipeline = None"
    index.add("transformers", "4.46.3", {"transformers.py": source}, ["hub<1"])
    index.add("transformers", "2.3", {"transformers.py": source})
    for version in ("0.9", "1.0"):
        index.add("hub", version)
        index.add("painter", version, requires=[f"hub>={version}", "transformers"])
    venv = make_venv(tmp_path / "env")
    install("painter", *FROM_USUAL_INDEX, "--venv", venv)
    assert {"painter==0.9", "transformers==4.46.3"} < set(frozen(venv))
