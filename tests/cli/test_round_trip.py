"""For each cause that a command cures: make it, run what `doctor` prints, and ask `doctor` again."""

import shlex
import shutil

import pytest
from support.installing import SITE, frozen, make_venv
from support.packages import container, library, torch_wheel, wheel
from support.program import output_of

pytestmark = pytest.mark.linux_only
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "535.183.01"]
CUDNN = "nvidia/cudnn/lib/libcudnn_ops.so.9"


def pytorch(folder, version="2.8.0+cu126", cuda="12.6", target="sm_60", **options):
    source = f"__version__ = '{version}'\ncuda = '{cuda}'\n".encode()
    extra = {"torch/version.py": source} | options.pop("extra", {})
    return torch_wheel(folder, version, (target,), extra=extra, **options)


def old_pytorch(folder):
    return pytorch(folder, "2.0.1", "11.7")


def no_pytorch(folder, index):
    return []


def pytorch_lacks_code(folder, index):
    return [pytorch(folder, "2.8.0+cu128", "12.8", "sm_75")]


def cpu_only_wheel(folder, index):
    return [pytorch(folder, "2.8.0+cpu", extra={"torch/lib/libtorch_cuda.so": library()})]


def pytorch_unreadable(folder, index):
    cut = library(container("sm_60"))[:200]
    return [pytorch(folder, extra={"torch/lib/libtorch_cuda.so": cut})]


def library_lacks_code(folder, index):
    index.add("nvidia-cudnn-cu12", "9.5", {CUDNN: library(container("sm_60"))})
    newer = index.add("nvidia-cudnn-cu12", "9.12", {CUDNN: library(container("sm_75"))})
    return [pytorch(folder, requires=["nvidia-cudnn-cu12==9.5"]), newer]


def numpy_2_abi(folder, index):
    return [old_pytorch(folder), index.folder / "simple/numpy/numpy-2.1.0-py3-none-any.whl"]


def numpy_beside_own_build(folder, index):
    return [pytorch(folder, "2.1.0a0+git7bcf7da", "11.8"), numpy_2_abi(folder, index)[1]]


def companion_mismatch(folder, index):
    module = {"torchvision/__init__.py": b""}
    wheel(index.folder / "whl/cu126/torchvision", "torchvision", "0.23.0+cu126", module)
    return [pytorch(folder), wheel(folder, "torchvision", "0.20.1", module)]


def package_rejects_pytorch(folder, index):
    index.add("models", "1.0", requires=["torch"])
    return [pytorch(folder), index.add("models", "2.0", requires=["torch>=3"])]


def package_wants_a_release_that_the_card_can_have(folder, index):
    return [pytorch(folder), index.add("models", "2.0", requires=["torch>=2.14.1"])]


def library_needs_newer_torch(folder, index):
    source = b'"Disabling PyTorch because PyTorch >= 2.9 is required"'
    files = {"transformers/utils/import_utils.py": source, "transformers/__init__.py": b""}
    return [pytorch(folder), index.add("transformers", "6.0", files)]


def file_has_two_owners(folder, index):
    name = "onnxruntime/capi/libonnxruntime.so.1"
    both = [("onnxruntime-gpu", library(text="gpu")), ("onnxruntime", library(text="cpu"))]
    return [pytorch(folder), *(index.add(owner, "1.19.2", {name: code}) for owner, code in both)]


def package_lacks_code(folder, index):
    name = "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    index.add("onnxruntime-gpu", "1.19.2", {name: library(container("sm_60"))})
    newest = index.add("onnxruntime-gpu", "1.32.0", {name: library(container("sm_75"))})
    return [pytorch(folder), newest]


def requirement_unmet(folder, index):
    index.add("sympy", "1.13")
    return [pytorch(folder, requires=["sympy"])]


def package_too_new(folder, index):
    index.add("setuptools", "69.5.1", {"tools.py": b""})
    return [old_pytorch(folder), index.add("setuptools", "80.0", {"tools.py": b""})]


def setting_missing(folder, index):
    return [pytorch(folder), index.add("whisperx", "3.7.2", {"whisperx/__init__.py": b""})]


def own_build_without_cudnn_code(folder, index):
    cudnn = {"torch/lib/libcudnn_ops.so.9": library(container("sm_75"))}
    return [pytorch(folder, "2.8.0a0+git1", extra=cudnn)]


def move_after_an_earlier_repair(site):
    gone = "file:///old/place/oldflame-constraints.txt"
    (site.parents[2] / "pip.conf").write_text(f"[install]\nconstraint =\n    {gone}\n")


def adaptations_missing(folder, index):
    return [pytorch(folder)]


def lose_record(site):
    shutil.rmtree(next(site.glob("torch-*.dist-info")))


def lose_own_library(site):
    (site / "torch/lib/libtorch_python.so").unlink()


def with_cublas(folder, index):
    name = "nvidia/cublas/lib/libcublas.so.12"
    cublas = index.add("nvidia-cublas-cu12", "12.6", {name: library(container("sm_60"))})
    needy = {"torch/lib/libtorch_cuda.so": needing("libcublas.so.12", folder)}
    return [pytorch(folder, requires=["nvidia-cublas-cu12"], extra=needy), cublas]


def needing(name, folder):
    """A library with code for the card, which the loader refuses without the one of that name."""
    (folder / name).write_bytes(library())
    (folder / "code").write_bytes(container("sm_60"))
    (folder / "needy.s").write_text('.section .nv_fatbin,"a"\n.balign 8\n.incbin "code"\n')
    link = ["gcc", "-nostdlib", "-shared", "-Wl,-z,noexecstack,--no-as-needed", "-L.", f"-l:{name}"]
    output_of(*link, "needy.s", "-o", "needy.so", cwd=folder)
    return (folder / "needy.so").read_bytes()


def lose_cublas(site):
    (site / "nvidia/cublas/lib/libcublas.so.12").unlink()


CASES = [
    # The cause, what makes it, the remedy's package, and what must be there afterwards.
    ("no-pytorch", no_pytorch, None, "torch", "torch==2.14.1+cu126"),
    ("pytorch-lacks-code", pytorch_lacks_code, None, "torch", "torch==2.8.0+cu126"),
    ("cpu-only-wheel", cpu_only_wheel, None, "torch", "torch==2.8.0+cu126"),
    ("pytorch-unreadable", pytorch_unreadable, None, "torch", "torch==2.8.0+cu126"),
    ("install-incomplete", adaptations_missing, lose_record, "torch", "torch==2.8.0+cu126"),
    ("install-incomplete", adaptations_missing, lose_own_library, "torch", "torch==2.8.0+cu126"),
    ("missing-library", with_cublas, lose_cublas, "nvidia-cublas-cu12", "nvidia-cublas-cu12==12.6"),
    ("library-lacks-code", library_lacks_code, None, "nvidia-cudnn-cu12", "nvidia-cudnn-cu12==9.5"),
    ("numpy-2-abi", numpy_2_abi, None, "numpy", "numpy==1.26.4"),
    ("numpy-2-abi", numpy_beside_own_build, None, "numpy", "torch==2.1.0a0+git7bcf7da"),
    ("companion-mismatch", companion_mismatch, None, "torchvision", "torchvision==0.23.0+cu126"),
    ("package-rejects-pytorch", package_rejects_pytorch, None, "models", "models==1.0"),
    ("package-rejects-pytorch", package_wants_a_release_that_the_card_can_have, None, "torch", "models==2.0"),
    ("library-needs-newer-torch", library_needs_newer_torch, None, "torch", "torch==2.9.0+cu126"),
    ("file-has-two-owners", file_has_two_owners, None, "onnxruntime", "onnxruntime-gpu==1.19.2"),
    ("package-lacks-code", package_lacks_code, None, "onnxruntime-gpu", "onnxruntime-gpu==1.19.2"),
    ("requirement-unmet", requirement_unmet, None, "sympy", "sympy==1.13"),
    ("package-too-new", package_too_new, None, "setuptools", "torch==2.0.1"),
    ("setting-missing", setting_missing, None, None, "whisperx==3.7.2"),
    ("library-lacks-code", own_build_without_cudnn_code, None, None, "torch==2.8.0a0+git1"),
    ("pip-setting-broken", adaptations_missing, move_after_an_earlier_repair, None, "torch==2.8.0+cu126"),
    ("adaptations-missing", adaptations_missing, None, None, "torch==2.8.0+cu126"),
]  # fmt: skip


@pytest.mark.parametrize(("cause", "make", "spoil", "package", "afterwards"), CASES)
def test_printed_command_keeps_its_promise(
    oldflame, index, tmp_path, cause, make, spoil, package, afterwards
):
    for release in ("2.8.0", "2.9.0", "2.14.1"):
        pytorch(index.folder / "whl/cu126/torch", f"{release}+cu126")
    venv = make_venv(tmp_path / "env", *make(tmp_path, index))
    if spoil:
        spoil(venv / SITE)
    findings = oldflame("doctor", "--venv", venv, *GTX_1080, "--json").json["findings"]
    start = [finding["cause"] for finding in findings].index(cause)
    remedy = findings[start]["remedy"]
    assert remedy["package"] == package
    program, *arguments = shlex.split(next(one["fix"] for one in findings[start:] if one["fix"]))
    assert program == "oldflame"

    answer = oldflame.json(*arguments, "--yes", "--torch-index", f"{index.url}/whl")
    assert (cause, remedy) in [(one["cause"], one["remedy"]) for one in answer["cured"]]
    assert answer["left"] == []
    assert afterwards in frozen(venv)
    if package == "torch":
        assert answer["route"]["torch"] == remedy["version"]
    else:
        assert not [name for name, _ in index.downloads if name.startswith("torch-")]
    again = oldflame.json("doctor", "--venv", venv, *GTX_1080)
    assert again["outlook"] == "should-work"
    assert [one["cause"] for one in again["findings"] if one["remedy"]] == []


def test_what_nothing_cures_is_left_and_is_the_answer(oldflame, install, index, tmp_path):
    kernels = wheel(tmp_path, "fastops", "1.0", {"fastops/_C.so": library(container("sm_80"))})
    venv = make_venv(tmp_path / "env", *numpy_2_abi(tmp_path, index), kernels)
    answer = install(venv, *GTX_1080, command="fix", status=1)
    assert "numpy-2-abi" in [one["cause"] for one in answer["cured"]]
    assert [one["cause"] for one in answer["left"]] == ["package-lacks-code"]
    text = oldflame("fix", venv, *GTX_1080, "--yes").out
    assert "fastops 1.0 needs compute capability 8.0" in " ".join(text.split())
    assert "as you always do" not in text
