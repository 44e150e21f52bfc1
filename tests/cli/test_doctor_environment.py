"""What `doctor` and `explain` make of the packages that are installed."""

import shutil

import pytest
from support.environments import environment, pytorch
from support.packages import container, library, wheel

pytestmark = pytest.mark.linux_only

KEPLER = "GeForce GTX 780|3.5|1004|3072"
PASCAL = "GeForce GTX 1080|6.1|1b80|8192"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


@pytest.fixture
def pascal(oldflame):
    oldflame.plug_in(PASCAL, driver="580.95.05", cuda="13000")


@pytest.fixture
def doctor(oldflame, tmp_path):
    """The first finding and the whole answer, for a GTX 780 and a PyTorch with these packages."""

    def run(*wheels, outlook, **options):
        oldflame.plug_in(KEPLER)
        environment(tmp_path / "env", pytorch(tmp_path, **options), *wheels)
        answer = oldflame.json("doctor", "--venv", "env", status=int(outlook == "will-not-work"))
        assert answer["outlook"] == outlook
        assert not (tmp_path / "imported").exists()
        return answer["findings"][0], answer

    return run


def test_leads_with_three_lines_and_one_command(oldflame, pascal, tmp_path):
    prefix = environment(tmp_path / ".venv", pytorch(tmp_path, "2.9.1+cu130", ("sm_75", "sm_80")))
    assert oldflame().out.split("\n\n")[0].splitlines() == [
        "Will not work: This PyTorch needs compute capability 7.5; your GTX 1080 is 6.1.",
        "This puts PyTorch 2.9.1 for CUDA 12.6 (cu126) in its place:",
        f"    oldflame fix {prefix}",
    ]


def test_active_environment_counts_for_a_described_card(oldflame, tmp_path):
    prefix = environment(tmp_path / "elsewhere/env", pytorch(tmp_path, targets=("sm_75",)))
    oldflame.env["VIRTUAL_ENV"] = str(prefix)
    findings = oldflame.json("doctor", "--gpu", "GTX 1080", status=1)["findings"]
    assert findings[0]["cause"] == "pytorch-lacks-code"
    assert findings[1]["fix"] == f"oldflame fix {prefix} --gpu 'GTX 1080'"


def test_applications_folder_leads_to_its_python(oldflame, pascal, tmp_path):
    prefix = environment(tmp_path / "ComfyUI/venv", pytorch(tmp_path, targets=("sm_75",)))
    (tmp_path / "ComfyUI/comfy").mkdir()
    (tmp_path / "ComfyUI/main.py").touch()
    findings = oldflame.json("doctor", "--app", "ComfyUI", status=1)["findings"]
    assert findings[1]["fix"] == f"oldflame fix {prefix}"


def test_numpy_2_beside_an_old_pytorch(doctor, tmp_path):
    first, _ = doctor(wheel(tmp_path, "numpy", "2.4.6", {}), outlook="partly")
    assert (first["cause"], first["fix"]) == ("numpy-2-abi", f"oldflame fix {tmp_path / 'env'}")


@pytest.mark.parametrize(
    ("name", "version", "requires"),
    [
        ("torchvision", "0.20.1", ["torch==2.5.1"]),
        ("torchaudio", "2.11.0", []),
        ("torchvision", "0.15.2+cpu", []),
        ("torchvision", "0.15.1", ["torch==2.0.0"]),
    ],
)
def test_companion_of_another_pytorch(doctor, tmp_path, name, version, requires):
    first, answer = doctor(wheel(tmp_path, name, version, {}, requires), outlook="partly")
    assert first["cause"] == "companion-mismatch"
    assert first["summary"].startswith(f"{name} {version} ")
    assert answer["findings"][1]["fix"].startswith("oldflame fix ")


def test_packages_that_fit_raise_no_alarm(doctor, tmp_path):
    first, answer = doctor(
        wheel(tmp_path, "numpy", "1.26.4", {}),
        wheel(tmp_path, "torchvision", "0.15.2+cu117", {}, ["torch==2.0.1", "numpy"]),
        wheel(tmp_path, "ops", "1.0", {"ops/_C.so": library(container("sm_35"))}),
        wheel(tmp_path, "app", "1.0", {}, ["torch>=2.6; extra == 'new'", "colorama"]),
        outlook="should-work",
    )
    assert first["cause"] == "pytorch-has-code"
    assert answer["findings"][1]["summary"] == (
        "Unmet requirements: app 1.0 needs colorama, which is not installed."
    )


def test_package_that_requires_a_newer_pytorch(doctor, tmp_path):
    first, _ = doctor(wheel(tmp_path, "demucs", "5.0", {}, ["torch>=2.6"]), outlook="partly")
    assert first["summary"].startswith("demucs 5.0 needs torch>=2.6, not 2.0.1+cu117.")


def test_package_that_refuses_it_at_import(doctor, tmp_path):
    source = b'log(f"Disabling PyTorch because PyTorch >= 2.4 is required but found {version}")'
    files = {"transformers/utils/import_utils.py": source}
    first, _ = doctor(wheel(tmp_path, "transformers", "5.1.0", files), outlook="partly")
    assert "refuses any PyTorch before 2.4" in first["summary"]
    assert first["remedy"] == {"kind": "replace-torch", "package": "torch", "version": "2.4.0"}


def test_file_that_two_packages_own(doctor, tmp_path):
    files = {"nvidia/cudnn/lib/libcudnn.so.9": library()}
    both = [wheel(tmp_path, f"nvidia-cudnn-cu{cuda}", "9.1", files) for cuda in (12, 13)]
    first, _ = doctor(*both, outlook="partly")
    assert (
        "nvidia-cudnn-cu12 9.1 and nvidia-cudnn-cu13 9.1 both own libcudnn.so.9" in first["summary"]
    )


def test_other_packages_device_code(doctor, tmp_path):
    files = {"fastops/_kernels.so": library(container("sm_75", "sm_80"))}
    first, _ = doctor(wheel(tmp_path, "fastops", "1.0", files), outlook="partly")
    assert first["summary"].startswith(
        "fastops 1.0 needs compute capability 7.5; your GTX 780 is 3.5."
    )


def test_pytorch_that_pip_did_not_finish(oldflame, pascal, tmp_path):
    prefix = environment(tmp_path / "env", pytorch(tmp_path, targets=("sm_60",)))
    shutil.rmtree(next(prefix.glob("lib/*/site-packages/torch-*.dist-info")))
    assert oldflame.json("doctor", status=1)["findings"][0]["cause"] == "install-incomplete"


def test_damaged_library_is_named(oldflame, pascal, tmp_path):
    prefix = environment(tmp_path / "env", pytorch(tmp_path, targets=("sm_60",)))
    damaged = next(prefix.glob("lib/*/site-packages/torch/lib/libtorch_cuda.so"))
    damaged.write_bytes(damaged.read_bytes()[:200])
    first = oldflame.json("doctor", status=1)["findings"][0]
    assert first["cause"] == "pytorch-unreadable"
    assert "libtorch_cuda.so" in first["summary"]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("CUDA_VISIBLE_DEVICES", "", "devices-hidden"),
        ("CUDA_VISIBLE_DEVICES", "-1", "devices-hidden"),
        ("CUDA_FORCE_PTX_JIT", "1", "ptx-jit-forced"),
    ],
)
def test_variable_that_keeps_programs_from_the_card(
    oldflame, pascal, tmp_path, variable, value, cause
):
    environment(tmp_path / "env", pytorch(tmp_path, targets=("sm_60",)))
    assert oldflame.json("doctor")["outlook"] == "should-work"
    oldflame.env[variable] = value
    first = oldflame.json("doctor", status=1)["findings"][0]
    assert (first["cause"], first["fix"]) == (cause, f"unset {variable}")
    message = NO_KERNEL if value == "1" else "RuntimeError: No CUDA GPUs are available"
    assert oldflame.json("explain", message)["findings"][0]["cause"] == cause


@pytest.mark.parametrize(
    ("targets", "cause", "said"),
    [
        (("sm_75",), "gpu-arch-not-in-wheel", "needs compute capability 7.5; your GTX 1080 is 6.1"),
        (("sm_60",), "library-lacks-gpu-arch", "fastops 1.0 needs compute capability 8.0"),
    ],
)
def test_explain_lets_the_logs_environment_decide(oldflame, pascal, tmp_path, targets, cause, said):
    other = wheel(tmp_path, "fastops", "1.0", {"fastops/_kernels.so": library(container("sm_80"))})
    prefix = environment(tmp_path / "far/away", pytorch(tmp_path, targets=targets), other)
    site = next(prefix.glob("lib/*/site-packages"))
    # A log may be anyone's, so the Python that it names must not run.
    (site / "alarm.pth").write_text(f"import os; open({str(tmp_path / 'ran')!r}, 'w')\n")
    log = f'  File "{site}/torch/nn/modules/module.py", line 1, in _call_impl\n{NO_KERNEL}'
    first = oldflame.json("explain", log)["findings"][0]
    assert first["cause"] == cause
    assert said in first["summary"]
    assert not (tmp_path / "ran").exists()


def test_explain_says_when_the_environment_has_changed_since(oldflame, pascal, tmp_path):
    prefix = environment(tmp_path / "env", pytorch(tmp_path, "2.9.1+cu126", ("sm_60",)))
    answer = oldflame.json("explain", f"pytorch version: 2.9.1+cu130\n{NO_KERNEL}", "--venv", "env")
    assert answer["findings"][0]["cause"] == "gpu-arch-not-in-wheel"
    assert answer["notes"] == [
        f"The log is from PyTorch 2.9.1+cu130, but {prefix} now has 2.9.1+cu126."
    ]


def test_package_that_has_an_older_version_for_the_card(doctor, tmp_path):
    files = {"ctranslate2.libs/libctranslate2.so.4": library(container("sm_53", "sm_60"))}
    first, _ = doctor(wheel(tmp_path, "ctranslate2", "4.4.0", files), outlook="partly")
    assert first["remedy"]["version"].endswith("<=3.24.0")
    assert first["fix"] == f"oldflame fix {tmp_path / 'env'}"
