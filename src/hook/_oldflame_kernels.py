"""What the adaptations of PyTorch's operators share. For PyTorch 2.0+.

They are kernels in PyTorch's dispatcher, so they also serve C++, TorchScript and every thread. None
reads a value back from the card, and none starts CUDA by being registered.
"""

import contextlib
import functools
import itertools
import re
import warnings
from operator import attrgetter, or_
from typing import Any, Callable, Iterator, List, Sequence, Set, Tuple

torch: Any = __import__("torch")
Tensor = Any
Function = Callable[..., Any]

DEVICE = "CUDA"  # the dispatch key that is adapted
RELEASE = tuple(int(part) for part in re.findall(r"\d+", str(torch.__version__))[:2])

# In bytes. Work that needs no more than the first is never cut, and no piece exceeds the second.
LEAST_ROOM = 8 << 20
MOST_ROOM = 64 << 20

REFUSAL = re.compile(r"CUBLAS_STATUS_(NOT_SUPPORTED|ARCH_MISMATCH)|not implemented for 'BFloat16'")

library = torch.library.Library("aten", "IMPL")  # its kernels last as long as it does


@functools.lru_cache(maxsize=None)
def capability(device: Any) -> Tuple[int, int]:
    major, minor = torch.cuda.get_device_capability(device)
    return major, minor


def free_bytes(device: Any) -> int:
    free: int = torch.cuda.mem_get_info(device.index)[0]
    with contextlib.suppress(RuntimeError):  # a program's own allocator keeps no account
        account = torch.cuda.memory_stats_as_nested_dict(device)
        free += account["reserved_bytes"]["all"]["current"]
        free -= account["allocated_bytes"]["all"]["current"]
    return free


def room_for(wanted: int, device: Any) -> int:
    """The bytes that one piece may take. A power of two, so that runs mostly round alike."""
    room = LEAST_ROOM
    if wanted > room and not torch.are_deterministic_algorithms_enabled():
        most = min(MOST_ROOM, free_bytes(device) // 4)
        while 2 * room <= most:
            room *= 2
    return room


def cut(
    sizes: Sequence[int], cost: Callable[..., int], device: Any, in_order: int = 0
) -> List[int]:
    """The sizes of a piece of work for which cost(*sizes) bytes can be spared."""
    return cut_to(room_for(cost(*sizes), device), sizes, cost, in_order)


def cut_to(room: int, sizes: Sequence[int], cost: Callable[..., int], in_order: int) -> List[int]:
    """The first `in_order` axes are halved one after another, and then the longest each time."""
    piece = list(sizes)
    while cost(*piece) > room and max(piece) > 1:
        leading = [axis for axis in range(in_order) if piece[axis] > 1]
        axis = leading[0] if leading else piece.index(max(piece))
        piece[axis] = (piece[axis] + 1) // 2
    return piece


def spans(length: int, step: int) -> List[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def pieces(sizes: Sequence[int], piece: Sequence[int]) -> Iterator[Tuple[slice, ...]]:
    return itertools.product(*map(spans, sizes, piece))


def wide_type(tensor: Tensor) -> Any:
    return torch.float64 if tensor.dtype is torch.float64 else torch.float32


@contextlib.contextmanager
def without_autocast() -> Iterator[None]:
    """Autocast would turn the float32 operands that are made here back into 16 bits."""
    guard = torch._C._DisableAutocast()  # in 2.0 it acts from its making until it is freed
    try:
        with guard if hasattr(guard, "__enter__") else contextlib.nullcontext():
            yield
    finally:
        del guard


def operator(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def own_kernel(name: str, key: str) -> Function:
    """What PyTorch itself has registered under that key."""
    return functools.partial(operator(name)._op_dk, getattr(torch._C.DispatchKey, key))


def register(name: str, kernel: Function, key: str) -> None:
    no_overrides = torch._C.DisableTorchFunction  # they have had their turn

    def below_subclasses(*arguments: Any, **options: Any) -> Any:
        with no_overrides():
            return kernel(*arguments, **options)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        library.impl(name, below_subclasses, key)


def replace(name: str, kernel: Function, composite: str) -> None:
    """Calls kernel(native, ...) for the card's tensors, where PyTorch also has a composite one."""
    register(name, functools.partial(kernel, own_kernel(name, composite)), DEVICE)


def intercept(name: str, kernel: Function) -> None:
    """The same where it has only the card's kernel, which would be lost by replacing it.

    So this stands just before the choice of a backend, and makes that choice for other tensors.
    The operator's first three arguments must be tensors.
    """
    backends = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
    call, native = operator(name)._op_dk, own_kernel(name, DEVICE)
    is_on_device = attrgetter("is_" + DEVICE.lower())

    def choose(*arguments: Any, **options: Any) -> Any:
        tensors = (*arguments[:3], options["out"]) if "out" in options else arguments[:3]
        for tensor in tensors:
            if tensor.layout is not torch.strided or tensor.is_nested or not is_on_device(tensor):
                keys = functools.reduce(or_, map(torch._C._dispatch_keys, tensors))
                return call((keys & backends).highestPriorityTypeId(), *arguments, **options)
        return kernel(native, *arguments, **options)

    register(name, choose, "BackendSelect")


def when_refused(kind: Any, instead: Function, is_sound: Callable[..., bool]) -> Function:
    """A kernel that has PyTorch try first, as what cuBLAS refuses varies with its version.

    Once a card has refused operands of that kind, it is asked only about those that are not plainly
    sound, so that PyTorch raises its own errors.
    """
    refusing: Set[int] = set()

    def kernel(native: Function, *operands: Any, **options: Any) -> Any:
        first = operands[0]
        if first.dtype is not kind:
            return native(*operands, **options)
        if first.get_device() not in refusing or not is_sound(*operands, **options):
            try:
                return native(*operands, **options)
            except RuntimeError as error:
                if not REFUSAL.search(str(error)):
                    raise
                refusing.add(first.get_device())
        with without_autocast():
            return instead(*operands, **options)

    return kernel


def are_alike(*tensors: Tensor) -> bool:
    return len({(tensor.dtype, tensor.device) for tensor in tensors}) == 1
