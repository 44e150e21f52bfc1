"""Extensions beside a miniature PyTorch: ready wheels, and sources for the real nvcc 11.8."""

import sys
import tarfile

import pytest
from support.downloads import use_downloads
from support.installing import BASE_PYTHON, FROM_USUAL_INDEX, SITE, frozen, make_venv
from support.linking import compile_library
from support.miniature import make_tree, serve_build_tools, write_files
from support.packages import container, library, torch_wheel, wheel
from support.program import GTX_780

pytestmark = pytest.mark.linux_only

TAG = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)


@pytest.fixture
def run(oldflame, index, install, tmp_path):
    """`install` for a GTX 780, with a maker's page at /ready and no toolchain to fetch."""
    (index.folder / "ready").mkdir()
    use_downloads(oldflame)

    def run(*packages, **options):
        target = ["--python", "env"]
        if not (tmp_path / "env").exists():
            target = ["--venv", "env", "--python", BASE_PYTHON]
        page = ["--extension-index", f"{index.url}/ready"]
        return install(*packages, *FROM_USUAL_INDEX, *target, *page, **options)

    return run


@pytest.fixture
def publish(oldflame, index, toolkit, tmp_path):
    """Gives the machine a toolkit. The function puts a source into the index."""
    oldflame.env["CUDA_HOME"] = str(toolkit)
    serve_build_tools(index.folder / "simple")

    def publish(name, version="1.0", files=()):
        module = name.replace("-", "_")
        tree = make_tree(tmp_path / "sources" / f"{module}-{version}", module)
        setup = (tree / "setup.py").read_text().replace('"1.0"', f'"{version}"')
        setup = setup.replace("import json\n", "import json\nimport torch\n")
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        write_files(tree, {"setup.py": setup, "PKG-INFO": metadata} | dict(files))
        (index.folder / "simple" / name).mkdir(exist_ok=True)
        with tarfile.open(index.folder / "simple" / name / f"{tree.name}.tar.gz", "w:gz") as source:
            source.add(tree, tree.name)
        return tree

    return publish


def ready(index, version, target, name="torch-scatter"):
    module = name.replace("-", "_")
    files = {f"{module}/__init__.py": b"", f"{module}/_C.so": library(container(target))}
    return wheel(index.folder / "ready", name, version, files, tag=TAG)


def verdict(oldflame, module):
    return oldflame.json("inspect", f"env/{SITE}/{module}", *GTX_780)["verdict"]


def test_ready_wheel_is_inspected_and_relabelled(oldflame, index, run, tmp_path):
    ready(index, "2.1.4+pt25cu118", "sm_35")
    ready(index, "2.1.3+pt20cu117", "sm_60")
    ready(index, "2.1.2+pt20cu117", "sm_37")
    index.add("graphs", "1.0", requires=["torch-scatter"])
    index.add("torch-scatter", "2.1.2", {"torch_scatter/__init__.py": b""})
    run("graphs")
    assert "torch-scatter==2.1.2+pt20cu117" in frozen(tmp_path / "env")
    assert verdict(oldflame, "torch_scatter") == "runs"


def test_unlisted_source_is_compiled_once_after_its_cost_is_shown(oldflame, run, publish, tmp_path):
    publish("my-kernels")
    shown = str(run("my-kernels", "--dry-run"))
    assert "Compile my-kernels 1.0 for this card, which takes roughly" in shown
    assert not (tmp_path / "env").exists()
    run("my-kernels")
    assert verdict(oldflame, "my_kernels") == "runs"
    assert not {"ninja==1.0", "cmake==1.0"} & set(frozen(tmp_path / "env"))
    (tmp_path / "env").rename(tmp_path / "first")
    del oldflame.env["CUDA_HOME"]
    run("my-kernels")
    assert verdict(oldflame, "my_kernels") == "runs"


def test_source_that_needs_a_newer_card(run, index, publish, tmp_path):
    publish("gsplat", "0.1.11")
    publish("gsplat", "1.4.0")
    message = run("gsplat>=1", status=1)["error"]["message"]
    assert "gsplat 1.4.0 needs compute capability 7.0, and this card has 3.5" in message
    assert "gsplat==0.1.11" in message
    assert "so it is held at 0.1.11" in str(run("gsplat", "--dry-run"))

    publish("sleepy", "1.0")
    publish("sleepy", "2.0", {"kernel.cu": "__global__ void wait() { __nanosleep(1); }"})
    index.add("app", "1.0", requires=["sleepy"])
    message = run("app", status=1)["error"]["message"]
    assert "uses __nanosleep, which needs compute capability 7.0" in message
    assert "sleepy==1.0" in message
    assert not (tmp_path / "env").exists()


def test_yes_does_not_accept_nvidias_terms(oldflame, run, index, publish, tmp_path):
    publish("torch-scatter")
    del oldflame.env["CUDA_HOME"]
    use_downloads(oldflame, {"part": "cuda", "url": f"{index.dead_url}/cuda.tar"})
    assert "--accept-nvidia-licence" in run("torch-scatter", status=1)["error"]["message"]
    assert not any(name.startswith("torch-") for name, _ in index.downloads)


def test_installed_extensions_follow_a_new_pytorch(oldflame, index, run, tmp_path):
    base = compile_library(tmp_path / "libc10.so", "base")
    code = compile_library(tmp_path / "_C.so", "own", {"base": base}, container("sm_50"))
    old = [
        wheel(tmp_path, name, "2.1.2", {f"{name}/_C.so": code.read_bytes()}, tag=TAG)
        for name in ("torch_scatter", "homemade")
    ]
    make_venv(tmp_path / "env", torch_wheel(tmp_path, "2.5.1", ("sm_50",)), *old)
    ready(index, "2.1.2+pt20cu117", "sm_35")
    answer = run(command="fix", status=1)  # since one of them still has no code for the card
    assert verdict(oldflame, "torch_scatter") == "runs"
    assert "homemade was left as it is" in str(answer)


def test_build_makes_no_pytorch_beside_an_installed_one(oldflame, run, publish, tmp_path):
    tree = publish("mine")
    start = {"torch/version.py": b"__version__ = '2.0.1'\ncuda = '11.7'\n"}
    make_venv(tmp_path / "env", torch_wheel(tmp_path, targets=("sm_35",), extra=start))
    answer = oldflame.json("build", "--extension", tree, "--python", "env", *GTX_780)
    assert [path.rsplit("/")[-1] for path in answer["wheels"]] == [f"mine-1.0-{TAG}.whl"]
    answer = oldflame.json("build", "--extension", "mmcv", "--python", "env", *GTX_780, status=1)
    assert "`oldflame install mmcv`" in answer["error"]["message"]
