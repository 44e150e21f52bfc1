"""A check of each adaptation of the start-up hook that computes, by the name of its switch.

The operands are just large enough to be adapted. The CPU gets the same values as floats.
"""

from typing import Any

from check_layers import Check, Results, torch, without_cudnn

functional = torch.nn.functional


def rounded(device: str, *shape: int) -> Any:
    values = torch.randn(*shape).bfloat16().to(device)
    return (values.float() if device == "cpu" else values).requires_grad_()


def both_ways(name: str, output: Any, x: Any) -> Results:
    gradient = torch.autograd.grad(output, x, output.detach())[0]
    return {name: output, name + ", gradient": gradient}


def attention(device: str) -> Results:
    q, k, v = (rounded(device, 1, 2, 1100, 16) for _ in "qkv")
    seen = torch.randn(1100).gt(-1).to(device).expand(1100, 1100)
    attend = functional.scaled_dot_product_attention
    results = {"causal": attend(q, k, v, is_causal=True).mul(10)}
    # A mask that is learnt keeps it from the memory-efficient kernel, so this is always in tiles.
    results.update(both_ways("biased", attend(q, k, v, rounded(device, 1, 1100)).mul(10), v))
    results["masked"] = attend(q, k, v, seen).mul(10)
    return results


def products(device: str) -> Results:
    a, x = rounded(device, 4, 33, 64), rounded(device, 32, 96)
    return {
        **both_ways("batched product", a.bmm(rounded(device, 4, 64, 9)), a),
        **both_ways("linear layer", functional.linear(x, rounded(device, 80, 96)), x),
    }


def convolution(device: str) -> Results:
    x, w = rounded(device, 1, 4, 216, 216), rounded(device, 4, 4, 5, 5)
    results = both_ways("convolution", functional.conv2d(x, w, padding=2), x)
    with without_cudnn():
        results["transposed, without cuDNN"] = functional.conv_transpose2d(x.float(), w.float())
    return results


def integers(device: str) -> Results:
    a, b = (torch.randint(-128, 128, (32, 2048), dtype=torch.int8).to(device) for _ in "ab")
    return {"product": a.int().mm(b.int().t()) if device == "cpu" else torch._int_mm(a, b.t())}


def only_flash(device: str) -> Results:
    q = rounded(device, 1, 2, 64, 16)
    torch.backends.cuda.enable_math_sdp(device == "cpu")
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    try:
        return {"attention": functional.scaled_dot_product_attention(q, q, q)}
    finally:
        torch.backends.cuda.enable_math_sdp(True)
        torch.backends.cuda.enable_mem_efficient_sdp(True)


def stand_in(device: str) -> Results:
    q = rounded(device, 1, 64, 2, 16)
    if device != "cpu":
        return {"attention": __import__("flash_attn").flash_attn_func(q, q, q, causal=True)}
    q = q.transpose(1, 2)
    output = functional.scaled_dot_product_attention(q, q, q, is_causal=True)
    return {"attention": output.transpose(1, 2)}


def outer_products(device: str) -> Results:
    a, b = torch.randn(4, 32, 1).to(device), torch.randn(4, 1, 64).to(device)
    return {"outer products": a.bmm(b)}


def allocator(device: str) -> Results:
    return {"new memory": torch.ones(1 << 20, device=device).sum()}


def adapted(switch: str, title: str, compute: Any, tolerance: float = 3e-2) -> Check:
    return Check("adapted-" + switch, "start-up hook", title, compute, tolerance)


CHECKS = {
    "attention": adapted("attention", "long attention in bfloat16", attention),
    "bfloat16": adapted("bfloat16", "products in bfloat16", products),
    "convolution": adapted("convolution", "convolution in pieces", convolution),
    "int8": adapted("int8", "products in int8", integers),
    "flash": adapted("flash", "attention where only flash is allowed", only_flash),
    "flash_attn": adapted("flash_attn", "the stand-in for flash_attn", stand_in),
    "triton": adapted("triton", "products that would use Triton", outer_products, 1e-3),
    "allocator": adapted("allocator", "the memory allocator", allocator, 1e-3),
}
