"""The operators in PyTorch's own test database, which wheels have held since about 1.8."""

import contextlib
import functools
import importlib
import importlib.util
import sys
import unittest
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, Dict, Iterator, List

from check_operators import Operator, Sample
from check_outcomes import NotApplicableError

torch: Any = __import__("torch")
DATABASE = "torch.testing._internal.common_methods_invocations"


# The database imports these packages, which PyTorch does not bring, but uses only these names and
# only as base classes and a setting. Of `packaging`, which 2.7 imports, PyTorch has a copy.
STAND_INS: Dict[str, Dict[str, Any]] = {
    "expecttest": {"TestCase": unittest.TestCase, "ACCEPT": False},
    "yaml": {"CSafeLoader": object, "CSafeDumper": object},
}


@contextlib.contextmanager
def stand_ins() -> Iterator[None]:
    missing = [name for name in STAND_INS if importlib.util.find_spec(name) is None]
    for name in missing:
        sys.modules[name] = importlib.util.module_from_spec(ModuleSpec(name, None))
        vars(sys.modules[name]).update(STAND_INS[name])
    if importlib.util.find_spec("packaging") is None:
        with contextlib.suppress(ImportError):
            importlib.import_module("setuptools")  # newer ones put a whole copy on the path
    if importlib.util.find_spec("packaging") is None:
        with contextlib.suppress(ImportError):
            importlib.import_module("torch._vendor.packaging.version")
            sys.modules["packaging"] = sys.modules["torch._vendor.packaging"]
            missing.append("packaging")
    try:
        yield
    finally:
        for name in missing:
            del sys.modules[name]


def samples_of(info: Any, dtype: Any, device_type: str) -> Iterator[Sample]:
    if dtype not in info.supported_dtypes(device_type):
        return
    backward = False
    with contextlib.suppress(AttributeError):  # the first releases of the database do not say
        backward = (
            info.supports_autograd
            and (dtype.is_floating_point or dtype.is_complex)
            and dtype in info.supported_backward_dtypes(device_type)
        )
    for sample in info.sample_inputs("cpu", dtype, requires_grad=backward):
        # Until 1.9, `input` was the tuple of all tensor arguments.
        is_spread = isinstance(sample.input, tuple) and torch.__version__[:4] in ("1.7.", "1.8.")
        first = sample.input if is_spread else (sample.input,)
        process = getattr(sample, "output_process_fn_grad", None) or (lambda output: output)
        yield Sample((*first, *sample.args), dict(sample.kwargs), process)


def is_comparable(info: Any) -> bool:
    """False where PyTorch's own comparison of the two devices is marked as not to be run."""
    marks = (*(getattr(info, "skips", None) or ()), *(getattr(info, "decorators", None) or ()))
    return not any(getattr(mark, "test_name", None) == "test_compare_cpu" for mark in marks)


def operators() -> List[Operator]:
    if not Path(torch.__file__).parent.joinpath("testing").is_dir():
        raise NotApplicableError("this release has none, so only oldflame's own list is used")
    try:
        if torch.__version__.startswith("1.10."):
            importlib.import_module("distutils.version")  # which it uses without importing
        with stand_ins():
            database = importlib.import_module(DATABASE).op_db
    except Exception as error:
        lacks_it = "'op_db'" in str(error) or "named 'torch.testing" in str(error)
        reason = "this release has none" if lacks_it else "it needs more ({})".format(error)
        raise NotApplicableError(reason + ", so only oldflame's own list is used") from error
    return [
        Operator(
            ".".join(filter(None, (info.name, getattr(info, "variant_test_name", "")))),
            info,
            functools.partial(samples_of, info),
            is_comparable(info),
        )
        for info in database
    ]
