"""What the tests of frozen programs share: two builds of one PyTorch release."""

from support.packages import container, library, torch_wheel, wheel

GTX_1080 = ["--gpu", "GTX 1080", "--driver", "580.95.05"]


def build_for(folder, cuda, target, release="2.8.0", vision="0.23.0"):
    """The wheels of torch, torchvision and cuBLAS for that CUDA, each in a folder of its name."""
    label = "+cu" + cuda.replace(".", "")
    code = library(container(target))
    version = {"torch/version.py": f"__version__ = '{release}{label}'\ncuda = '{cuda}'\n".encode()}
    needs = [f"nvidia-cublas-cu12=={cuda}; platform_system == 'Linux'", "sympy"]
    cublas = {f"nvidia/cublas/lib/libcublas.so.{cuda[:2]}": code}
    own = {"torchvision/__init__.py": b"", "torchvision/_C.so": code}
    pytorchs = folder / "whl" / label[1:]
    return [
        torch_wheel(pytorchs / "torch", release + label, (target,), needs, version),
        wheel(pytorchs / "torchvision", "torchvision", vision + label, own),
        wheel(folder / "simple/nvidia-cublas-cu12", "nvidia-cublas-cu12", cuda, cublas),
    ]
