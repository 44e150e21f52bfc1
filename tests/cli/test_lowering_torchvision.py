"""A real wheel, lowered by real compilers and read back by a real driver's loader."""

import json
import re
import zipfile

import pytest
from support.card import run_on_card
from support.lowering import (
    TOOLS,
    Relay,
    architectures,
    compiler,
    fake,
    picked_for_3_0,
    torchvision,
)
from support.nvidia_tools import listed_by
from support.packages import check_record, cuda_tool
from support.program import ON_WINDOWS, output_of

LIBRARY = "torchvision/_C.so"


def kernels_in(cubins):
    return {name for cubin in cubins for name in re.findall(rb"\.text\.(_Z\w+)", cubin)}


def driver_answers(library, driver):
    run = run_on_card("gtx660m", *TOOLS, "load", "libcuda.so.1", library, driver=driver)
    return json.loads(run.stdout)


@pytest.mark.parametrize(("driver", "cuda"), [(418, 101)] + [(470, 114)] * (not ON_WINDOWS))
def test_every_container_gets_all_its_kernels(oldflame, tmp_path, request, driver, cuda):
    if ON_WINDOWS:  # a DLL stands in, and has the real compiler answer for it
        request.addfinalizer(Relay(oldflame, driver).close)
    library = fake("ptx_compiler") if ON_WINDOWS else compiler(driver)
    arguments = ["--to", "3.0", "--ptx-compiler", library, "--output", "out"]
    answer = oldflame.json("retarget", torchvision(), *arguments)
    assert [(file["path"], file["lowered"]) for file in answer["files"]] == [(LIBRARY, 7)]
    assert (answer["left"], answer["hook"]) == ([], [])
    assert 0 < answer["max_registers"] <= 63

    (output,) = (tmp_path / "out").iterdir()
    check_record(output)
    before = tmp_path / zipfile.ZipFile(torchvision()).extract(LIBRARY, tmp_path / "before")
    after = tmp_path / zipfile.ZipFile(output).extract(LIBRARY, tmp_path / "after")
    assert before.stat().st_size == after.stat().st_size
    assert picked_for_3_0(before) == [b""] * 7
    cubins = picked_for_3_0(after)
    assert [architectures(cubin) for cubin in cubins] == [(30, 50, cuda)] * 7
    assert listed_by(cuda_tool("cuobjdump"), after, tmp_path) == {"sm_30": 7}

    output_of(cuda_tool("cuobjdump"), "-xelf", "sm_50", before, cwd=tmp_path / "before")
    originals = [path.read_bytes() for path in (tmp_path / "before").glob("*.cubin")]
    assert kernels_in(cubins) == kernels_in(originals) != set()

    if not ON_WINDOWS:
        assert driver_answers(before, driver) == [209] * 7
        assert driver_answers(after, driver) == [0] * 7

    if driver == 418:
        again = oldflame.json("retarget", torchvision(), *arguments, "--driver", "418.226.00")
        assert again["modules"] == {"compiled": 0, "reused": 7}
        assert "it was built with CUDA 10.2, which needs driver 440.33" in again["notes"][-1]

    manifest = zipfile.ZipFile(output).read("torchvision-0.11.3.dist-info/oldflame.json")
    assert [json.loads(manifest)[field] for field in ("code", "cuda", "min_driver")] == [
        ["sm_30"],
        "10.2",
        "440.33" if driver == 418 else "470",
    ]
    machine = ["--gpu", "GTX 680", "--driver", "470.256.02"]
    assert oldflame.json("inspect", output, *machine)["verdict"] == "runs"
