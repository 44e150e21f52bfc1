"""The real torchvision, from Debian's source, built as a companion.

Compiling PyTorch takes hours, so its official wheel stands in for the result of that step.
"""

import sys
import zipfile
from pathlib import Path

from support.miniature import commit_and_tag, write_files
from support.program import ROOT, output_of

STAND_IN = """
import glob, os, shutil, sys
os.mkdir(sys.argv[3])
shutil.copy(*glob.glob("torch-*.whl"), sys.argv[3])
"""

FETCH_SOURCE = """
source "$0/scripts/setup.sh"
debian trixie source --download-only pytorch-vision || true  # a mirror may have only this archive
mkdir vision.git
tar -C vision.git --strip-components=1 -xf pytorch-vision_0.21.0.orig.tar.gz
"""

USE = """
import torch, torchvision
grey = torch.full((3, 8, 8), 128, dtype=torch.uint8)
assert torch.equal(torchvision.io.decode_png(torchvision.io.encode_png(grey)), grey)
assert torchvision.io.decode_jpeg(torchvision.io.encode_jpeg(grey)).shape == grey.shape
boxes = torch.tensor([[0, 0, 9, 9], [0, 0, 9, 8], [20, 20, 30, 30.0]])
print(torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist())
"""


def test_torchvision_is_built_with_its_image_libraries(oldflame):
    folder = oldflame.folder
    output_of("bash", "-c", FETCH_SOURCE, ROOT, cwd=folder)
    commit_and_tag(folder / "vision.git", "v0.21.0")
    write_files(folder / "tree", {"version.txt": "2.6.0", "setup.py": STAND_IN})
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    output_of(*download, "--dest", folder / "tree", "torch==2.6.0")
    oldflame.env |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.file://{folder}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/pytorch/",
    }
    options = ["--gpu", "6.1", "--driver", "560.35", "--cuda", "12.6", "--source", "tree"]
    options += ["--python", sys._base_executable, "--compiler", "conda-forge", "--no-bundle"]
    options += [
        "--no-cudnn",
        "--no-mkl",
        "--no-magma",
        "--set",
        "CFLAGS=-O0",
        "--set",
        "CXXFLAGS=-O0",
    ]
    answer = oldflame.json("build", *options, "--with", "torchvision", "--accept-nvidia-licence")
    torch, vision = answer["wheels"]
    assert Path(vision).name.startswith("torchvision-0.21.0+cu126-")
    assert oldflame.json("inspect", vision)["manifests"][0]["manifest"]["code"] == ["sm_61"]

    parts = [f"--search={part}" for part in (folder / "cache/toolchain").glob("[ci][um]*/")]
    bundled = oldflame.json("bundle", vision, "--beside", torch, *parts)["output"]
    names = {Path(name).name.partition(".so")[0] for name in zipfile.ZipFile(bundled).namelist()}
    assert {"libjpeg", "libpng16", "libnvjpeg"} <= names
    (python,) = Path(answer["log"]).parent.glob("cp3*/bin/python")
    output_of(python, "-m", "pip", "install", "--quiet", bundled)
    assert output_of(python, "-c", USE) == "[0, 2]\n"
