"""Whether a card is worth using: its speed beside the CPU's, and the memory that is left on it."""

import time
from typing import Any, Callable, List

from check_outcomes import Facts, NotApplicableError, free_bytes

torch: Any = __import__("torch")

# Each is about two billion operations: some hundredths of a second on the slowest card.
MATRIX = (1024, 1024)
IMAGES, FILTERS = (8, 64, 56, 56), (64, 64, 3, 3)


def best_time(work: Callable[[], Any], device: str) -> float:
    """The first run, which also sets libraries up, counts only if none is quicker."""
    times: List[float] = []
    while len(times) < 2 or (len(times) < 20 and sum(times[1:]) < 0.05):
        started = time.perf_counter()
        work()
        if device != "cpu":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - started)
    return min(times)


def time_both(device: str) -> Facts:
    matrix, images, filters = (torch.rand(*shape).to(device) for shape in (MATRIX, IMAGES, FILTERS))
    return {
        "product": best_time(lambda: torch.matmul(matrix, matrix), device),
        "convolution": best_time(lambda: torch.conv2d(images, filters, None, 1, 1), device),
    }


def measure(device: str) -> Facts:
    if device != "cpu":
        torch.cuda.set_device(device)
    try:
        on_device = time_both(device)
    except RuntimeError as error:
        if "out of memory" in str(error):
            raise NotApplicableError("the card has too little memory left to time it") from error
        raise
    free = None
    if device != "cpu":
        torch.cuda.empty_cache()
        free = free_bytes()
    return {"speed": {"device": on_device, "cpu": time_both("cpu"), "free": free}}
