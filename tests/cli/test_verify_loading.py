"""`verify` hands real containers to the real driver, whose answers outrank `inspect`'s."""

import json

import pytest
from support.card import plug_in_card
from support.packages import container, library, link
from support.verifying import VERIFY, by_id, make_environment, refused_container

pytestmark = pytest.mark.linux_only
TORCH = "torch/lib/libtorch_cuda.so"


def kernels(*names, target="sm_35"):
    return [container(target, name=name) for name in names]


def taking(mib):
    """A container with an array of that size, for which the driver finds room as it loads it."""
    entries = f"first() {{ ret; }} .visible .global .b8 array[{mib << 20}]; .visible .entry second"
    return container("sm_35", name=entries)


def verified(oldflame, files, *options, status=0):
    make_environment(oldflame.folder, extra=files)
    plug_in_card(oldflame, "gtx780")
    return by_id(oldflame.json(*VERIFY, *options, status=status))


def test_every_container_of_pytorch_and_its_companions_is_loaded(oldflame):
    relocatable = (".rodata", '__nv_relfatbin,"a"')
    files = {
        TORCH: library(*kernels("one", "two", "three")),
        "torch/lib/libtorch_cuda_linalg.so": link(
            ("gcc", "-nostdlib"), (refused_container(),), "", relocatable
        ),
        "torchvision/_C.so": library(*kernels("nms")),
        "nvidia/cublas/lib/libcublas.so.11": library(refused_container()),
    }
    check = verified(oldflame, files)["containers"]
    assert (check["status"], check["detail"]) == ("passed", "It loaded 4 containers.")
    assert check["gpu"] == "NVIDIA GeForce GTX 780"


def test_each_refusal_is_reported(oldflame):
    (fine,), bad = kernels("fine"), refused_container()
    containers = [fine, bad, bad, taking(100), taking(110), fine, bad]
    files = {
        TORCH: library(*containers, *kernels("flash", target="sm_80")),
        "torchvision/_C.so": library(bad),
    }
    oldflame.env |= {
        "MOCK_CARD_CRASH_AT_MIB": "100",
        "MOCK_CARD_HANG_AT_MIB": "110",
        "OLDFLAME_CHECK_TIMEOUT": "6",
    }
    check = verified(oldflame, files, status=1)["containers"]
    assert (check["status"], check["blame"]) == ("failed", "release")
    own, invalid = f"{TORCH}: the driver refused", "(error 218, CUDA_ERROR_INVALID_PTX)"
    assert [f"{found['subject']}: {found['detail']}" for found in check["findings"]] == [
        f"{own} containers 2-3, 7 of 8 {invalid}",
        f"{own} container 4 of 8 (it crashed (Segmentation fault))",
        f"{own} container 5 of 8 (it did not answer in time)",
        f"torchvision/_C.so: the driver refused container 1 of 1 {invalid}",
    ]
    assert check["detail"].startswith("It loaded 2 containers. It refused 1 that only other")


def test_the_drivers_refusal_of_a_pytorch_without_code_is_a_failure(oldflame):
    checks = verified(oldflame, {TORCH: library(*kernels("one", target="sm_37"))}, status=1)
    assert (checks["device-code"]["status"], checks["containers"]["status"]) == ("failed", "failed")
    assert "error 209, CUDA_ERROR_NO_BINARY_FOR_GPU" in checks["containers"]["detail"]


def test_the_driver_can_overrule_a_no(oldflame):
    too_old = ["--gpu", "GTX 780", "--driver", "418.226.00"]
    checks = verified(oldflame, {TORCH: library(*kernels("one"))}, *too_old)
    assert (checks["device-code"]["status"], checks["containers"]["status"]) == ("passed", "passed")
    assert oldflame.json("inspect", "env", *too_old, status=1)["verdict"] == "no"


def test_a_library_that_passed_on_the_card_is_not_called_broken(oldflame):
    files = {"nvidia/cudnn/lib/libcudnn_ops.so.9": library(*kernels("newer", target="sm_75"))}
    assert verified(oldflame, files)["device-code"]["detail"] is None
    oldflame.env["FAKE_TORCH_FAULTS"] = json.dumps({"backward": "it fails"})
    assert "cuDNN" in by_id(oldflame.json(*VERIFY, status=1))["device-code"]["detail"]


def test_what_could_not_be_tried_has_not_passed(oldflame):
    check = verified(oldflame, {TORCH: library(*kernels("fine"), taking(3072))})["containers"]
    assert check["status"] == "not-run"
    assert "because the card ran out of memory" in check["detail"]
