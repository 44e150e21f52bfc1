"""Packages other than PyTorch that have device code get a build for the card."""

import pytest
from support.installing import BASE_PYTHON, WITH_PIP_AND_UV, as_user, frozen, make_venv, pip
from support.packages import container, contents_of, library, torch_wheel, wheel
from support.program import GTX_780, output_of

pytestmark = pytest.mark.linux_only
GTX_960 = ["--gpu", "GTX 960", "--driver", "580.95.05"]
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "580.95.05"]
NEW = ["--venv", "env", "--python", BASE_PYTHON]
LOADED = "import faster_whisper; print(open('/proc/self/maps').read())"


def with_code(module, *targets):
    return {f"{module}/__init__.py": b"", f"{module}/_ext.so": library(container(*targets))}


def nvidia(index, name, version, *files):
    folder = f"nvidia/{name.split('-')[0]}/lib"
    index.add(f"nvidia-{name}", version, {f"{folder}/{file}": library() for file in files})


def wheel_of(index, name, version):
    return next((index.folder / "simple" / name).glob(f"*-{version}-*"))


def pytorch(folder, version):
    source = f"__version__ = '{version}'\ncuda: Optional[str] = '12.6'\n".encode()
    return torch_wheel(folder, version, ["sm_50", "sm_60"], extra={"torch/version.py": source})


@pytest.fixture
def whisper(index):
    index.add("ctranslate2", "3.24.0", with_code("ctranslate2", "sm_35", "sm_50", "sm_60"))
    index.add("ctranslate2", "4.9.4", with_code("ctranslate2", "sm_60"))
    module = {"faster_whisper.py": b"import ctranslate2"}
    index.add("faster-whisper", "0.10.1", module, ["ctranslate2<4", "av==10.*"])
    index.add("faster-whisper", "1.2.1", module, ["ctranslate2<5,>=4.0"])
    nvidia(index, "cublas-cu11", "11.11", "libcublas.so.11", "libcublasLt.so.11")
    nvidia(index, "cublas-cu12", "12.9", "libcublas.so.12", "libcublasLt.so.12")
    cudnn = ["libcudnn.so.8", "libcudnn_ops_infer.so.8", "libcudnn_cnn_infer.so.8"]
    nvidia(index, "cudnn-cu11", "8.9.6", *cudnn)
    nvidia(index, "cudnn-cu11", "9.10.2", "libcudnn.so.9")


@WITH_PIP_AND_UV
def test_maxwell_gets_ctranslate2_for_cuda_11_and_no_pytorch(oldflame, install, whisper, tmp_path):
    venv = make_venv(tmp_path / "env")
    install("faster-whisper", *GTX_960, "--venv", venv)
    packages = [
        "ctranslate2==3.24.0",
        "faster-whisper==1.2.1+oldflame",
        "nvidia-cublas-cu11==11.11",
        "nvidia-cudnn-cu11==8.9.6",
    ]
    assert frozen(venv) == packages
    loaded = output_of(venv / "bin/python", "-c", LOADED)
    assert ("libcublas.so.11" in loaded, "libcudnn_cnn_infer.so.8" in loaded) == (True, True)
    pip(venv, "check")
    pip(venv, "install", "--upgrade", "faster-whisper", "ctranslate2", env=as_user(oldflame))
    assert frozen(venv) == packages


def test_pascal_keeps_the_newest_and_gets_its_library(install, whisper, tmp_path):
    install("faster-whisper", *GTX_1080, *NEW)
    packages = ["ctranslate2==4.9.4", "faster-whisper==1.2.1", "nvidia-cublas-cu12==12.9"]
    assert frozen(tmp_path / "env") == packages
    assert "libcublas.so.12" in output_of(tmp_path / "env/bin/python", "-c", LOADED)


def test_fix_names_every_package_and_can_be_undone(oldflame, index, whisper, tmp_path):
    newest = [wheel_of(index, "ctranslate2", "4.9.4"), wheel_of(index, "faster-whisper", "1.2.1")]
    venv = make_venv(tmp_path / "env", *newest)
    before = contents_of(venv)
    shown = oldflame("fix", venv, *GTX_960, "--dry-run").out
    for words in ("3.24.0", "1.2.1+oldflame", "nvidia-cublas-cu11", "nvidia-cudnn-cu11"):
        assert words in shown
    assert contents_of(venv) == before
    assert oldflame.json("fix", venv, *GTX_960, "--yes")["left"] == []
    assert not oldflame.json("fix", venv, *GTX_960, "--yes")["changed"]
    oldflame.json("fix", venv, "--undo", "--yes")
    assert contents_of(venv) == before


def test_no_build_is_said_before_any_download(install, index, tmp_path):
    index.add("onnxruntime-gpu", "1.32.0")
    index.add("faces", "1", requires=["onnxruntime-gpu"])
    message = install("faces", *GTX_780, *NEW, status=1)["error"]["message"]
    assert "has no code for compute capability 3.5" in message
    assert "onnxruntime, without -gpu, does the same work on the processor" in message
    assert not (tmp_path / "env").exists()
    assert not [name for name, _ in index.downloads if name.startswith("torch")]


def test_paddle_is_replaced_by_its_makers_build_of_the_same_version(oldflame, index, tmp_path):
    theirs = index.folder / "cu118/paddlepaddle-gpu"
    for version in ("3.1.0", "3.2.0"):
        wheel(theirs, "paddlepaddle-gpu", version, with_code("paddle", "sm_61"))
    too_new = wheel(tmp_path, "paddlepaddle-gpu", "3.1.0", with_code("paddle", "sm_75"))
    venv = make_venv(tmp_path / "env", too_new)
    oldflame.json("fix", venv, *GTX_1080, "--yes", "--extension-index", f"{index.url}/cu118")
    assert frozen(venv) == ["paddlepaddle-gpu==3.1.0"]
    assert oldflame.json("inspect", venv, *GTX_1080)["verdict"] == "runs"


def test_xformers_can_be_installed_afterwards_and_then_mended(oldflame, install, index, tmp_path):
    index.add("xformers", "0.0.30", with_code("xformers", "sm_60"), ["torch==2.7.0"])
    index.add("xformers", "0.0.31", with_code("xformers", "sm_75"), ["torch==2.7.1"])
    venv = make_venv(tmp_path / "env", pytorch(tmp_path, "2.7.1"))
    install(venv, *GTX_1080, command="fix")
    pip(venv, "install", "xformers", env=as_user(oldflame))
    install(venv, *GTX_1080, command="fix")
    assert {"torch==2.7.1", "xformers==0.0.30+oldflame"} < set(frozen(venv))


def test_variable_that_the_versions_need_is_set_and_goes_with_undo(
    oldflame, install, index, tmp_path
):
    name = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"
    whisperx = index.add("whisperx", "3.7.2", requires=["torch"])
    venv = make_venv(tmp_path / "env", pytorch(tmp_path, "2.7.1"), whisperx)
    show = [venv / "bin/python", "-c", f"import os; print(os.environ.get('{name}'))"]
    assert "people you trust" in " ".join(oldflame("fix", venv, *GTX_1080, "--dry-run").out.split())
    install(venv, *GTX_1080, command="fix")
    assert output_of(*show) == "1\n"
    oldflame.json("fix", venv, "--undo", "--yes")
    assert output_of(*show) == "None\n"
