"""Gives PyTorch's attention to programs that ask for a flash kernel, which needs a newer card."""

import contextlib
import functools
import sys
from typing import Any, Callable, Dict

from _oldflame_hook import say

Function = Callable[..., Any]


def after_torch(torch: Any) -> None:
    """A program that forbids the math kernel counts on flash, and would be left with no kernel."""
    setters = {
        name: getattr(torch._C, "_set_sdp_use_" + name) for name in ("math", "mem_efficient")
    }
    allowed = dict.fromkeys(setters, True)

    def allow(name: str, is_allowed: bool) -> None:
        allowed[name] = is_allowed
        setters["mem_efficient"](allowed["mem_efficient"] or not allowed["math"])

    for name in setters:
        setattr(torch._C, "_set_sdp_use_" + name, functools.partial(allow, name))
        setattr(torch._C, "_get_{}_sdp_enabled".format(name), functools.partial(allowed.get, name))


def has_only_new_cards() -> bool:
    cuda = sys.modules["torch"].cuda
    cards = [cuda.get_device_capability(index) for index in range(cuda.device_count())]
    return bool(cards) and min(cards) >= (8, 0)


def instead_of(asked: Any, config: Any) -> Any:
    """None has transformers choose: PyTorch's attention where the model can take it."""
    if isinstance(asked, dict):  # by part of the model
        return {
            part: instead_of(name, getattr(config, part, config)) for part, name in asked.items()
        }
    if not isinstance(asked, str) or "flash" not in asked or has_only_new_cards():
        return asked
    say("this GPU cannot run {}, so transformers uses its usual attention.".format(asked))
    # Of the others, only "eager" caps the scores as flash attention does.
    return "eager" if getattr(config, "attn_logit_softcapping", None) else None


def after_transformers_modeling_utils(module: Any) -> None:
    model = module.PreTrainedModel
    if hasattr(model, "_check_and_adjust_attn_implementation"):  # from 4.54
        adjust = model._check_and_adjust_attn_implementation

        def adjusted(self: Any, attn_implementation: Any, *more: Any, **named: Any) -> Any:
            return adjust(self, instead_of(attn_implementation, self.config), *more, **named)

        model._check_and_adjust_attn_implementation = adjusted
    elif hasattr(model, "_autoset_attn_implementation"):
        choose = model._autoset_attn_implementation.__func__

        def chosen(
            cls: Any, config: Any, use_flash_attention_2: bool = False, *more: Any, **named: Any
        ) -> Any:
            asked = getattr(config, "_attn_implementation_internal", None)
            asked = "flash_attention_2" if use_flash_attention_2 else asked
            config._attn_implementation_internal = instead_of(asked, config)
            return choose(cls, config, False, *more, **named)

        model._autoset_attn_implementation = classmethod(chosen)


def by_pytorch(q: Any, k: Any, v: Any, bias: Any, dropout: float, scale: Any) -> Any:
    """xformers has the heads, in up to two axes, after the length. PyTorch has them before."""
    torch = sys.modules["torch"]
    q, k, v = (tensor.movedim(1, -2) for tensor in (q, k, v))
    is_causal = type(bias).__name__ == "LowerTriangularMask"
    if is_causal:
        bias = None
    elif hasattr(bias, "materialize"):
        bias = bias.materialize((q.shape[-2], k.shape[-2]), dtype=q.dtype, device=q.device)
    options: Dict[str, Any] = {}
    if scale is not None and torch.__version__ >= "2.1":
        options["scale"] = scale
    elif scale is not None:
        q = q * (scale * q.shape[-1] ** 0.5)
    attend = torch.nn.functional.scaled_dot_product_attention
    return attend(q, k, v, bias, dropout, is_causal, **options).movedim(-2, 1).contiguous()


def after_xformers_ops(module: Any) -> None:
    own = module.memory_efficient_attention

    @functools.wraps(own)
    def attention(
        query: Any,
        key: Any,
        value: Any,
        attn_bias: Any = None,
        p: float = 0.0,
        scale: Any = None,
        **named: Any,
    ) -> Any:
        try:
            return own(query, key, value, attn_bias, p, scale, **named)
        except (NotImplementedError, ValueError) as error:  # the second, if a kernel was named
            if isinstance(error, ValueError) and "does not support inputs" not in str(error):
                raise
        kind = named.get("output_dtype") or query.dtype
        if hasattr(attn_bias, "q_seqinfo"):  # packed sequences, whose mask would be a large square
            with contextlib.suppress(NotImplementedError):
                return own(query.float(), key.float(), value.float(), attn_bias, p, scale).to(kind)
        return by_pytorch(query, key, value, attn_bias, p, scale).to(kind)

    module.memory_efficient_attention = module.fmha.memory_efficient_attention = attention
