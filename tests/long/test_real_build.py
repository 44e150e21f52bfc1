"""PyTorch 2.6.0 and torchvision for 6.1, from their real sources, on a toolchain that oldflame
fetches. It takes hours; see docs/build.md.

All its state is in OLDFLAME_LONG_FOLDER, so running it again goes on where it stopped. What each
run cost is in the folder `costs` there, and is kept up to date while it runs.
"""

import contextlib
import json
import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support.program import PROGRAM, output_of

FOLDER = Path(os.environ["OLDFLAME_LONG_FOLDER"]).resolve()
TREE = FOLDER / "pytorch-2.6.0"
OWN_PROGRAM = FOLDER / "oldflame"  # a copy, so that the checkout can be rebuilt meanwhile
PYTHON = "/usr/bin/python3"
GTX_1080 = ["--gpu", "GTX 1080", "--driver", "560.35"]

# The tree lacks these submodules, and has two others only compiled, for a newer glibc.
WITHOUT = "MKLDNN FBGEMM NNPACK PYTORCH_QNNPACK XNNPACK ITT NUMA"
VARIABLES = [f"USE_{name}=0" for name in WITHOUT.split()]
VARIABLES += ["USE_SYSTEM_CPUINFO=1", "USE_SYSTEM_SLEEF=1", "LDFLAGS=-Wl,--allow-shlib-undefined"]
VARIABLES += [f"CMAKE_PREFIX_PATH={TREE}/compiled", f"CPATH={TREE}/compiled/include"]
# No code is optimised. Only a Debug build leaves out the -O2 that PyTorch adds itself.
VARIABLES += ["CMAKE_BUILD_TYPE=Debug"]
VARIABLES += [f"CMAKE_{language}_FLAGS_DEBUG=-O0 -w" for language in ("C", "CXX")]
VARIABLES += ["CMAKE_CUDA_FLAGS_DEBUG=-O0 -w -DNDEBUG -Xcicc -O0 -Xptxas -O0"]
VARIABLES += ["USE_PRECOMPILED_HEADERS=1", "USE_MEM_EFF_ATTENTION=0"]  # these too save time

ENVIRONMENT = {
    "LIBRARY_PATH": str(TREE / "compiled/lib"),  # PyTorch links a system's SLEEF as plain -lsleef
    "OLDFLAME_CACHE": str(FOLDER / "cache"),
    "CCACHE_DIR": str(FOLDER / "ccache"),
    "CCACHE_MAXSIZE": "10G",
    "CCACHE_DEPEND": "1",  # a file that is not in the cache is then preprocessed once, not twice
    "CCACHE_SLOPPINESS": "pch_defines,time_macros",  # or nothing with a precompiled header is kept
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": f"url.file://{FOLDER}/upstream/.insteadOf",
    "GIT_CONFIG_VALUE_0": "https://github.com/pytorch/",
}

TRAINING = """
import torch
assert torch._C._cuda_getArchFlags() == "sm_61"
assert torch.backends.mkl.is_available() and torch._C._has_magma and torch._C._has_cudnn
model = torch.nn.Sequential(torch.nn.Conv2d(1, 4, 3), torch.nn.Flatten(), torch.nn.Linear(16, 1))
pictures, wanted = torch.randn(8, 1, 4, 4), torch.randn(8, 1)
optimiser = torch.optim.Adam(model.parameters(), 0.05)
for _ in range(200):
    optimiser.zero_grad()
    loss = torch.nn.functional.mse_loss(model(pictures), wanted)
    loss.backward()
    optimiser.step()
assert loss < 0.01, loss
assert torch.allclose(torch.linalg.inv(2 * torch.eye(3)), torch.eye(3) / 2)
print("trained")
"""

IMAGES = """
import torch, torchvision
grey = torch.full((3, 8, 8), 128, dtype=torch.uint8)
assert torch.equal(torchvision.io.decode_png(torchvision.io.encode_png(grey)), grey)
assert torchvision.io.decode_jpeg(torchvision.io.encode_jpeg(grey)).shape == grey.shape
print("decoded")
"""


def usage_below(pid):
    """The CPU seconds so far, and the resident megabytes, of a process and its descendants."""
    seconds = megabytes = 0
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        megabytes = int(fields[21]) * resource.getpagesize() / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                more = usage_below(child)
                seconds, megabytes = seconds + more[0], megabytes + more[1]
    return seconds, megabytes


def build(kind, *options):
    """Runs the build to its end, and notes what it costs."""
    OWN_PROGRAM.unlink(missing_ok=True)
    shutil.copy(PROGRAM, OWN_PROGRAM)
    command = [OWN_PROGRAM, "build", *GTX_1080, "--torch", "2.6.0", "--cuda", "12.6", *options]
    command += ["--python", PYTHON, "--compiler", "conda-forge", "--accept-nvidia-licence"]
    command += ["--source", TREE, "--search", TREE / "compiled", "--output", FOLDER]
    command += [f"--set={variable}" for variable in VARIABLES]
    (FOLDER / "costs").mkdir(exist_ok=True)
    note, started = FOLDER / f"costs/{kind}-{int(time.time())}.json", time.monotonic()
    cost = {"status": None, "wall_s": 0, "cpu_s": 0, "peak_mb": 0}
    process = subprocess.Popen(command, env=os.environ | ENVIRONMENT)
    while cost["status"] is None:
        time.sleep(3)
        seconds, megabytes = usage_below(process.pid)  # before poll(), which would reap it
        cost["cpu_s"] = max(cost["cpu_s"], round(seconds))
        cost["peak_mb"] = max(cost["peak_mb"], round(megabytes))
        cost |= {"wall_s": round(time.monotonic() - started), "status": process.poll()}
        note.write_text(json.dumps(cost))
    assert cost["status"] == 0
    return cost


def run_in_clean_root(script, *wheels):
    root, site = FOLDER / "root", FOLDER / "root/site"
    output_of(PYTHON, "-m", "venv", "--clear", FOLDER / "venv")
    output_of(FOLDER / "venv/bin/pip", "install", "--upgrade", "--target", site, *wheels)
    sandbox = ["bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    sandbox += ["--ro-bind", "/sys", "/sys", "--clearenv", "--setenv", "PYTHONPATH", "/site"]
    sandbox += ["--setenv", "USER", "test"]
    return output_of(*sandbox, PYTHON, "-c", script)


def wheel_of(release):
    return FOLDER / f"{release}+cu126-cp311-cp311-linux_x86_64.whl"


@pytest.fixture(scope="module")
def wheel():
    path = wheel_of("torch-2.6.0")
    if not path.exists():
        build("cold")
    return path


def test_has_code_for_the_card_and_every_part(oldflame, wheel):
    answer = oldflame.json("inspect", wheel, *GTX_1080)
    assert answer["verdict"] == "runs"
    assert answer["manifests"][0]["problems"] == []
    assert answer["manifests"][0]["manifest"]["build"]["with"] == ["cudnn", "mkl", "magma"]


def test_trains_in_a_root_that_has_no_toolkit(wheel):
    assert run_in_clean_root(TRAINING, wheel) == "trained\n"


def test_a_warm_rebuild_is_ten_times_cheaper(wheel):
    cold = sum(json.loads(note.read_text())["cpu_s"] for note in FOLDER.glob("costs/cold-*"))
    shutil.rmtree(TREE / "build", ignore_errors=True)
    assert build("warm")["cpu_s"] * 10 <= cold


def test_torchvision_works_beside_it(wheel):
    """Built on its own, so that the cold and the warm figure are of the same work."""
    build("torchvision", "--with", "torchvision")
    assert run_in_clean_root(IMAGES, wheel, wheel_of("torchvision-0.21.0")) == "decoded\n"
