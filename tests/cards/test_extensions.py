"""One command gives a real extension whose kernels launch on the mock card. Each compiles for minutes."""

import shutil

import pytest
from support.card import plug_in_card, run_on_card
from support.installing import BASE_PYTHON, UV
from support.miniature import make_toolkit
from support.program import output_of

# torch-scatter does not ask whether a launch went well, and PyTorch's next kernel does.
LAUNCHES = """
import torch, torch_scatter
source = torch.ones(6, 4, device="cuda")
index = torch.tensor([0, 0, 1, 1, 2, 2], device="cuda")
torch_scatter.scatter_max(source, index, dim=0, dim_size=3)
torch_scatter.segment_coo(source, index, dim_size=3)
torch_scatter.segment_csr(source, torch.tensor([0, 2, 4, 6], device="cuda"))
source.add_(1)
torch.cuda.synchronize()
print("launched")
"""


def install_cuda_11(oldflame):
    """oldflame would fetch it from NVIDIA's own site, which is no registry."""
    home, wheels = make_toolkit(oldflame.folder / "cuda"), oldflame.folder / "cache/headers"
    names = [f"nvidia-{name}-cu11" for name in ("cublas", "cusparse", "cusolver", "cuda-cccl")]
    output_of(UV, "pip", "install", "-q", "--python", BASE_PYTHON, "--target", wheels, *names)
    for headers in wheels.glob("nvidia/*/include"):
        shutil.copytree(headers, home / "include", dirs_exist_ok=True)
    oldflame.env["CUDA_HOME"] = str(home)


@pytest.mark.parametrize(
    ("card", "driver", "torch", "kind"),
    [("gtx1080", 535, "2.7.1", "official"), ("gtx780", 470, "2.0.1", "retarget")],
)
def test_torch_scatter(oldflame, mirror, card, driver, torch, kind):
    if driver == 470:
        install_cuda_11(oldflame)
    plug_in_card(oldflame, card, driver, values=True)
    options = ["--torch", torch, "--venv", "env", "--python", BASE_PYTHON, "--yes", "--no-sweep"]
    no_ready_wheels = ["--extension-index", mirror[1], "--accept-nvidia-licence"]
    answer = oldflame.json("install", "torch-scatter", *options, *mirror, *no_ready_wheels)
    assert (answer["route"]["kind"], answer["verify"]["status"]) == (kind, "passed")
    run = run_on_card(card, answer["python"], "-c", LAUNCHES, driver=driver)
    assert run.stdout == "launched\n", run.stderr
    # PyTorch has code for that card too, so only the extension's launch can fail there.
    refused = run_on_card("gtx960", answer["python"], "-c", LAUNCHES, driver=driver)
    assert "no kernel image is available" in refused.stderr
