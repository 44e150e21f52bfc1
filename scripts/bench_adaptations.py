"""Measures the adaptations beside PyTorch alone, as rows of the table in docs/adaptations.md.

scripts/bench.py runs it in a Python with PyTorch and transformers, as: HOOK_FOLDER card|cpu
With `card`, on a mock card, it prints peak memory. With `cpu`, which then stands in for the card,
it prints processor time.
"""

import importlib
import json
import site
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

Figures = dict[str, float]
ADAPTATIONS = ("attention", "bfloat16", "convolution")

# The shape of HuggingFaceTB/SmolLM2-135M-Instruct.
MODEL = {
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_attention_heads": 9,
    "num_hidden_layers": 30,
    "num_key_value_heads": 3,
    "tie_word_embeddings": True,
    "vocab_size": 49152,
}


def peak_memory(torch: Any) -> Figures:
    def peak(work: Callable[[], Any]) -> float:
        torch.cuda.reset_peak_memory_stats()
        with torch.inference_mode():
            work()
        return float(torch.cuda.max_memory_allocated() / 2**20)

    q = torch.empty(1, 8, 16000, 64, dtype=torch.bfloat16, device="cuda")
    attend = torch.nn.functional.scaled_dot_product_attention
    figures = {"MiB, bfloat16 attention, 8 heads, 16,000 tokens": peak(partial(attend, q, q, q))}
    del q
    hub: Any = importlib.import_module("transformers")
    with torch.device("cuda"):
        model = hub.AutoModelForCausalLM.from_config(hub.LlamaConfig(**MODEL), dtype=torch.bfloat16)
    ids = torch.zeros(1, 8000, dtype=torch.long).cuda()
    reading = partial(model, ids, logits_to_keep=1)
    return figures | {"MiB, SmolLM2-135M in bfloat16, 8,000 tokens": peak(reading)}


def seconds(work: Callable[[], Any], times: int = 1, rounds: int = 2) -> float:
    def once() -> float:
        started = time.process_time()
        for _ in range(times):
            work()
        return (time.process_time() - started) / times

    return min(once() for _ in range(rounds))


def processor_time(torch: Any) -> Figures:
    functional = torch.nn.functional
    attend = functional.scaled_dot_product_attention
    a, q, w = torch.randn(2, 8, 8), torch.randn(1, 2, 8, 8), torch.randn(2, 2, 3, 3)
    calls = {
        "add": partial(torch.add, a, a),
        "mm": partial(torch.mm, a[0], a[0]),
        "bmm": partial(torch.bmm, a, a),
        "conv2d": partial(functional.conv2d, q, w),
        "attention": partial(attend, q, q, q),
    }
    figures = {f"µs, tiny {name}": 1e6 * seconds(call, 1000, 15) for name, call in calls.items()}
    torch.backends.cuda.enable_flash_sdp(False)  # the CPU's fused kernel
    q = torch.randn(1, 1, 8192, 64)
    learning = q.clone().requires_grad_()
    return figures | {
        "s, attention, 8,192 tokens": seconds(lambda: attend(q, q, q)),
        "s, the same, causal": seconds(lambda: attend(q, q, q, is_causal=True)),
        "s, the same, both ways": seconds(lambda: attend(*[learning] * 3).sum().backward()),
    }


def adapt_the_cpu(torch: Any) -> None:
    """As a Kepler card, which has the most operators adapted."""
    kernels: Any = importlib.import_module("_oldflame_kernels")
    kernels.DEVICE, kernels.capability, kernels.free_bytes = (
        "CPU",
        lambda _: (3, 5),
        lambda _: 2**30,
    )
    importlib.import_module("_oldflame_hook").settings["cards"] = ["3.5"]
    for name in ADAPTATIONS:
        importlib.import_module("_oldflame_" + name).after_torch(torch)


def measure(hook: str, device: str, is_adapted: bool) -> Figures:
    if is_adapted and device == "card":
        site.addsitedir(hook)
    torch: Any = importlib.import_module("torch")
    torch.set_num_threads(1)
    if is_adapted and device == "cpu":
        sys.path.insert(0, hook)
        adapt_the_cpu(torch)
    return peak_memory(torch) if device == "card" else processor_time(torch)


def main() -> None:
    hook, device, *side = sys.argv[1:]
    if side:
        print(json.dumps(measure(hook, device, side == ["adapted"])))
        return
    alone, adapted = (
        json.loads(subprocess.check_output([sys.executable, *sys.argv, name]))
        for name in ("alone", "adapted")
    )
    for title in alone:
        print(f"| {title} | {alone[title]:.5g} | {adapted[title]:.5g} |", flush=True)


if __name__ == "__main__":
    main()
