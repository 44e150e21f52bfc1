"""Compares one operator on a device with the CPU, forwards and backwards, in several types.

The reference is the CPU's result in double precision, from the very same values. A difference
counts only if the sample has one right answer in the type being tried: not if the operator drew
random numbers, and not if the reference itself moves that far when the inputs move by a rounding
error, as at a tie, at a step or for a nearly singular matrix.
"""

import contextlib
import enum
import itertools
import re
import warnings
from typing import Any, Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple

from check_outcomes import Facts, NotApplicableError, WrongResultError

torch: Any = __import__("torch")


class Sample(NamedTuple):
    arguments: Tuple[Any, ...]  # on the CPU; a gradient is taken for those that require one
    options: Dict[str, Any]
    for_gradient: Callable[[Any], Any] = lambda output: output


class Operator(NamedTuple):
    name: str
    function: Callable[..., Any]
    samples: Callable[[Any, str], Iterable[Sample]]  # for a type and "cpu" or "cuda"
    is_comparable: bool = True  # if not, it only has to run


class Type(NamedTuple):
    name: str
    samples: int
    tolerance: float  # of a value plus the mean size of its tensor's values, or plus 1
    rounding: float  # 0 for whole numbers
    must_be_finite: bool = True  # if not, a step on the way may overflow or divide 0 by 0
    largest_input: int = 1 << 30  # with few bits, long sums stop growing


class Outcome(enum.Enum):
    UNSUITABLE = enum.auto()
    RAN = enum.auto()
    AGREED = enum.auto()


TYPES = [
    Type("float32", 8, 1e-3, 2.0**-23),
    Type("float64", 3, 1e-4, 2.0**-40),
    Type("float16", 3, 5e-2, 2.0**-10, must_be_finite=False, largest_input=2048),
    Type("bfloat16", 3, 2e-1, 2.0**-7, must_be_finite=False, largest_input=256),
    Type("complex64", 3, 1e-2, 2.0**-23, must_be_finite=False),
    Type("int64", 3, 0.0, 0.0),
    Type("bool", 2, 0.0, 0.0),
]

# These only have to run. The first group is random, the second leaves memory uninitialised, and
# the third has no single right answer, or other extra outputs on each device.
NOT_COMPARABLE = re.compile(
    r"""(nn\.functional\.)?(
      cauchy | exponential | geometric | log_normal | normal | uniform | bernoulli | multinomial
      | rand\w* | rrelu | \w*dropout\w* | fractional_max_pool\dd | (pca|svd)_lowrank
      | scaled_dot_product_attention | multi_head_attention_forward

      | (new_)?empty\w* | resize_ | resize_as_ | as_strided\w*\.partial_views | as_strided_scatter

      | _?(native_)?batch_norm_(legit|with_update) | native_batch_norm | (linalg\.)?eig(vals)?
      | linalg\.ldl_\w+ | max_unpool\dd | nonzero_static
    )(\.|$)""",
    re.VERBOSE,
)

# Their samples suit one kind of device only.
ONE_DEVICE_ONLY = re.compile(
    r"(tensor_split|linalg\.lstsq|sparse\.mm\.reduce|jiterator_\w+|to|torch\.ops\..*|torch\._.*)(\.|$)"
)

# Of a decomposition, only one part is the same whoever computes it.
UNIQUE_PART: Dict[str, Callable[[Any], Any]] = {
    "svd": lambda parts: parts[1],
    "linalg.svd": lambda parts: parts[1],
    "symeig": lambda parts: parts[0],
    "linalg.eigh": lambda parts: parts[0],
    "qr": lambda parts: parts[1].abs(),
    "linalg.qr": lambda parts: parts[1].abs(),
    "geqrf": lambda parts: parts[0].abs(),
}

# Whole numbers tie all the time, and C++ leaves the rest of these undefined for some of them.
UNDEFINED_FOR_WHOLE_NUMBERS = re.compile(
    r"arg(sort|max|min)|sort|topk|mode|kthvalue|median|m(ax|in)\.reduction_with_dim|cumm(ax|in)"
    r"|pool|unique|shift|pow|div|remainder|mod|ldexp|(lin|log)space|histc"
)

CUDA_ERROR = re.compile(
    r"CUDA (driver )?error|cu\w+ runtime error|CU(BLAS|DNN|SOLVER|SPARSE)_STATUS|CUFFT_|nvrtc", re.I
)
REFUSAL = re.compile(
    r"not (yet )?(implemented|supported)|only (supports|implemented|available)|Could not run"
    r"|same device|on (the )?CPU|MAGMA library not found|with(out)? MAGMA",
    re.I,
)


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(mapped(change, part) for part in value)
    if isinstance(value, dict):
        return {key: mapped(change, part) for key, part in value.items()}
    return change(value)


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list)):
        for part in value:
            yield from tensors_in(part)
    elif isinstance(value, (bool, int, float, complex)):
        yield torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)


def is_inexact(dtype: Any) -> bool:
    return bool(dtype.is_floating_point or getattr(dtype, "is_complex", False))


def widest(dtype: Any) -> Any:
    if not is_inexact(dtype):
        return dtype
    return torch.float64 if dtype.is_floating_point else torch.complex128


def comparable_form(tensor: Any) -> Any:
    """Dense, real and on the CPU."""
    tensor = tensor.detach().cpu()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    tensor = tensor.to(widest(tensor.dtype))
    if is_inexact(tensor.dtype) and not tensor.is_floating_point():
        return torch.stack([tensor.real, tensor.imag])
    return tensor


def evaluate(
    operator: Operator, sample: Sample, device: str, widen: bool = False, nudge: float = 0.0
) -> Dict[str, Any]:
    """The outputs and gradients by name, from copies of the inputs that `nudge` moves a bit."""
    leaves = []
    generator = torch.Generator()
    generator.manual_seed(int(abs(nudge) * 2.0**50) % 1009)  # a nudge and its opposite share one

    def place(value: Any) -> Any:
        if isinstance(value, torch.dtype):
            return widest(value) if widen else value
        if not isinstance(value, torch.Tensor):
            return value
        copy = value.detach().clone().to(device, widest(value.dtype) if widen else value.dtype)
        if nudge and is_inexact(copy.dtype) and copy.layout == torch.strided:
            shift = torch.rand(copy.shape, generator=generator, dtype=torch.float64) * 2 - 1
            copy = copy + copy * shift * nudge
        if value.requires_grad:
            leaves.append(copy.requires_grad_())
        return copy

    options = mapped(place, sample.options)
    if options.get("device") is not None:
        options["device"] = device
    output = operator.function(*mapped(place, sample.arguments), **options)
    part = UNIQUE_PART.get(operator.name)
    output = part(output) if part else output
    results = {"result {}".format(n): got for n, got in enumerate(tensors_in(output), 1)}

    total = None
    for got in tensors_in(output if part or not leaves else sample.for_gradient(output)):
        if got.requires_grad and got.layout == torch.strided:
            # Uneven, so that a misplaced gradient shows, and exact in every type.
            weights = (torch.arange(got.numel()) * 5 % 7 + 1).double().div(8).view(got.shape)
            term = (got * weights.to(got.device, got.dtype)).sum()
            term = term if term.is_floating_point() else term.real + term.imag
            total = term.double().cpu() + (0 if total is None else total)
    if total is not None and leaves:
        for number, got in enumerate(torch.autograd.grad(total, leaves, allow_unused=True), 1):
            if got is not None:
                results["gradient {}".format(number)] = got
    return {name: comparable_form(got) for name, got in results.items()}


def difference(got: Any, expected: Any, tolerance: float) -> Optional[str]:
    """The worst disagreement in words, if there is one."""
    # No kernel decides on an axis of one, and PyTorch's two devices do not always agree on them.
    if got is None or got.squeeze().shape != expected.squeeze().shape:
        return "has another shape"
    got = got.reshape(expected.shape)
    if not expected.is_floating_point() and not got.is_floating_point():
        wrong = got != expected
    else:
        got, expected = got.double(), expected.double()
        finite = torch.isfinite(expected)
        sizes = expected[finite].abs()
        scale = max(1.0, sizes.mean().item()) if sizes.numel() else 1.0
        # Where the CPU has no finite answer, devices differ in which one they give.
        wrong = finite & ~((got - expected).abs() <= tolerance * (expected.abs() + scale))
    if not wrong.any():
        return None
    return "has {:.6g} where the CPU has {:.6g} ({} of {} values differ)".format(
        got[wrong][0].item(), expected[wrong][0].item(), wrong.sum().item(), wrong.numel()
    )


def has_one_answer(
    operator: Operator, sample: Sample, kind: Type, name: str, expected: Any
) -> bool:
    if expected.is_floating_point() and expected.numel():
        sizes = expected[torch.isfinite(expected)].abs()
        limit = {"float16": 1e4, "float64": 1e300}.get(kind.name, 1e37)
        if sizes.numel() and sizes.max().item() > limit:
            return False  # it overflows, or a step on the way does
    for size, sign in itertools.product((2, 3, 5), (1, -1)):
        try:
            moved = evaluate(operator, sample, "cpu", True, kind.rounding * size * sign).get(name)
        except Exception:
            return False  # the sample is at the edge of what the operator takes
        if difference(moved, expected, kind.tolerance / 2):
            return False
    return True


def is_refusal(error: Exception, kind: Type) -> bool:
    """Whether PyTorch declined, as for a type that it lacks there, and nothing went wrong."""
    text = str(error)
    if "out of memory" in text:
        return True
    if CUDA_ERROR.search(text):
        return kind.name != "float32" and bool(
            re.search("NOT_SUPPORTED|ARCH_MISMATCH|architectural", text)
        )
    return kind.name != "float32" or bool(REFUSAL.search(text))


def shows_overflow(name: str, got: Any, expected: Any) -> bool:
    """In a gradient it also shows as a zero, from dividing by what overflowed."""
    if not torch.isfinite(got.double()).all():
        return True
    is_gradient = name.startswith("gradient") and got.shape == expected.shape
    return is_gradient and bool(((got == 0) & (expected != 0)).any())


def is_excused(
    operator: Operator, sample: Sample, kind: Type, device: str, name: str, expected: Any
) -> bool:
    """Whether a difference in the result of that name may be no fault of the device."""
    if not has_one_answer(operator, sample, kind, name, expected):
        return True
    if device == "cpu":
        return False
    # Where the CPU strays as well in this type, the type is too coarse for the method.
    try:
        return bool(
            difference(evaluate(operator, sample, "cpu")[name], expected, kind.tolerance / 2)
        )
    except Exception:
        return False


def compare_sample(operator: Operator, sample: Sample, kind: Type, device: str) -> Outcome:
    random_state = torch.get_rng_state()
    try:
        reference = evaluate(operator, sample, "cpu", widen=True)
    except Exception:
        return Outcome.UNSUITABLE
    is_random = not torch.equal(random_state, torch.get_rng_state())
    try:
        results = evaluate(operator, sample, device)
    except Exception as error:
        if is_refusal(error, kind):
            return Outcome.UNSUITABLE
        raise RuntimeError("in {}: {}".format(kind.name, error)) from error
    if is_random or not operator.is_comparable or NOT_COMPARABLE.match(operator.name):
        return Outcome.RAN
    if not kind.rounding and UNDEFINED_FOR_WHOLE_NUMBERS.search(operator.name):
        return Outcome.RAN
    for name, expected in reference.items():
        got = results.get(name)
        if not kind.rounding and expected.is_floating_point():
            continue  # the float types try those kernels, and do not hit their poles
        if not kind.must_be_finite and got is not None and shows_overflow(name, got, expected):
            continue
        problem = difference(got, expected, kind.tolerance)
        if problem and not is_excused(operator, sample, kind, device, name, expected):
            raise WrongResultError("in {}, {} {}".format(kind.name, name, problem))
    return Outcome.AGREED


def compare_type(operator: Operator, kind: Type, device: str) -> List[Outcome]:
    """An error that is not CUDA's counts only if no sample runs, since some suit only the CPU."""
    outcomes, errors = [], []
    samples = samples_of(operator, kind, device)
    with seeds_left_alone():
        for sample in samples:
            try:
                outcomes.append(compare_sample(operator, sample, kind, device))
            except RuntimeError as error:
                if CUDA_ERROR.search(str(error)):
                    raise
                errors.append(error)
    if errors and set(outcomes) <= {Outcome.UNSUITABLE}:
        raise errors[0]
    return outcomes


def types_of(device: str) -> List[Type]:
    has_bfloat16 = device != "cpu" and torch.cuda.get_device_capability(device)[0] >= 8
    return [kind for kind in TYPES if kind.name != "bfloat16" or has_bfloat16]


def samples_of(operator: Operator, kind: Type, device: str) -> List[Sample]:
    """Spread over the operator's first few dozen, since the very first are often empty."""
    torch.manual_seed(0)
    samples: List[Sample] = []
    with contextlib.suppress(Exception):  # the CPU cannot make them in this type
        made = operator.samples(getattr(torch, kind.name), device.split(":")[0])
        for sample in itertools.islice(made, 8 * kind.samples):
            if all(part.numel() <= kind.largest_input for part in tensors_in(sample.arguments)):
                samples.append(sample)
    step = max(1, len(samples) // kind.samples)
    return samples[::-step][: kind.samples]


@contextlib.contextmanager
def seeds_left_alone() -> Iterator[None]:
    """The database seeds and restores the generator around some operators, hiding their draws."""
    kept = torch.manual_seed, torch.set_rng_state
    torch.manual_seed = torch.set_rng_state = lambda _: None
    try:
        yield
    finally:
        torch.manual_seed, torch.set_rng_state = kept


def compare_with_cpu(operator: Operator, device: str) -> Facts:
    if ONE_DEVICE_ONLY.match(operator.name):
        raise NotApplicableError("its samples suit one kind of device only")
    if device != "cpu":
        torch.cuda.set_device(device)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        outcomes = {
            outcome for kind in types_of(device) for outcome in compare_type(operator, kind, device)
        }
    if outcomes <= {Outcome.UNSUITABLE}:
        raise NotApplicableError("this PyTorch does not have it on both devices")
    return {"compared": Outcome.AGREED in outcomes}


def is_still_sound(device: str) -> bool:
    """After most CUDA errors every later call fails too."""
    try:
        return bool(torch.ones(3).to(device).sum().item() == 3)
    except Exception:
        return False
