"""Stands in for the torch package in small wheels. It computes nothing.

FAKE_TORCH_FAULTS is JSON that maps an operation on a GPU tensor to what happens instead: "crash",
"hang", "wrong", "slow", or the text of an error. A key may start with a version and a colon, to apply to
that version alone. The operations "import" and "init" are the package's and CUDA's start.
"""

import ctypes
import json
import os
import sys
import time

__version__ = "VERSION"


def suffer(operation):
    faults = json.loads(os.environ.get("FAKE_TORCH_FAULTS", "{}"))
    fault = faults.get(operation) or faults.get(__version__ + ":" + operation)
    if fault == "crash":
        os.abort()
    if fault == "hang":
        time.sleep(600)
    if fault == "slow":
        time.sleep(0.05)
    if fault not in (None, "wrong", "slow"):
        raise RuntimeError(fault)
    return fault == "wrong"


class Anything:
    """A tensor, a layer or a module. What is made from it inherits its device and wrongness."""

    shape = ()
    steps = 0

    def __init__(self, device="cpu", wrong=False, name=""):
        self.device, self.wrong, self.name = device, wrong, name
        self.is_cuda = device != "cpu"

    def __getattr__(self, name):
        return Anything(self.device, self.wrong, name)

    def __call__(self, *arguments, **_):
        parts = [self] + [part for part in arguments if isinstance(part, Anything)]
        device = max(part.device for part in parts)
        wrong = device != "cpu" and suffer(self.name)
        return Anything(device, wrong or any(part.wrong for part in parts))

    __add__ = __mul__ = __rmul__ = __getitem__ = __next__ = __call__

    def to(self, device):
        return Anything(device, self.wrong)

    def item(self):
        Anything.steps += 1
        return 1 / Anything.steps


def start_on_mock_card():
    """Makes a context with the real driver, and returns the card's name."""
    cuda, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(100)
    if cuda.cuInit(0) or cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0):
        raise RuntimeError("CUDA driver initialization failed")
    cuda.cuDeviceGetName(name, len(name), 0)
    return name.value.decode()


class Torch(Anything):
    def __init__(self):
        super().__init__()
        self.__version__, self.__file__, self.__spec__ = __version__, __file__, __spec__
        self.version, self.cuda = Anything(), Anything()
        self.version.cuda = "11.7"
        names = [card.split("|")[0] for card in os.environ.get("FAKE_GPUS", "").split(";")]

        def init():
            suffer("init")
            if "MOCK_CARD" in os.environ:
                names[:] = [start_on_mock_card()]

        self.cuda.init = init
        self.cuda.device_count = lambda: len(names)
        self.cuda.get_device_name = names.__getitem__

    def allclose(self, got, *_):
        return not got.wrong


suffer("import")
sys.modules[__name__] = Torch()
