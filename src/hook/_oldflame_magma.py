"""Has the CPU compute the linear algebra that may need MAGMA. For Python 3.6+."""

import functools
import re
import warnings
from typing import Any, Callable, Dict, Iterator, Optional

Function = Callable[..., Any]

# What some release of PyTorch gives to MAGMA, forwards or backwards, as torch.NAME, Tensor.NAME or
# torch.linalg.NAME. MAGMA does not check its launches, so without code it can return rubbish.
MAGMA_OPERATORS = """
    _lu_with_info cholesky cholesky_ex cholesky_inverse cholesky_solve cond det eig eigh eigvals
    eigvalsh geqrf inv inv_ex inverse ldl_factor ldl_factor_ex ldl_solve logdet lstsq lu lu_factor
    lu_factor_ex lu_solve matrix_norm matrix_power matrix_rank norm nuclear_norm pinv pinverse qr
    slogdet solve solve_ex solve_triangular svd svdvals symeig tensorinv tensorsolve
    triangular_solve
"""

# A TorchScript graph holds the branches for every kind of norm and power, so those are let through.
IN_A_GRAPH = r"aten::(?:linalg_)?({})\(".format(
    "|".join(name for name in MAGMA_OPERATORS.split() if not name.endswith(("norm", "power")))
)
NAMES_A_CARD = r'Device = prim::Constant\[value="cuda|aten::cuda\('


def needs_magma(name: str, arguments: Any, options: Dict[str, Any]) -> bool:
    """False for the everyday uses of the few operators that need it only sometimes."""

    def argument(position: int, keyword: str) -> Any:
        return arguments[position] if len(arguments) > position else options.get(keyword)

    if name == "matrix_power":
        return bool(argument(1, "n") < 0)
    if name not in ("norm", "matrix_norm"):
        return True
    order = argument(1, "ord")
    axes = argument(2, "dim")
    is_flat = axes is None and argument(0, "input").dim() == 1
    if name == "norm" and (isinstance(axes, int) or is_flat):
        return False  # of vectors
    return order == "nuc" or order in (2, -2)


def tensors_in(torch: Any, value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(torch, part)


def card_of(torch: Any, value: Any) -> Optional[Any]:
    return next((tensor.device for tensor in tensors_in(torch, value) if tensor.is_cuda), None)


def moved(torch: Any, value: Any, device: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if isinstance(value, (tuple, list)):
        parts = [moved(torch, part, device) for part in value]
        return getattr(value, "_make", type(value))(parts)
    return value


def through_cpu(torch: Any, name: str, original: Function) -> Function:
    """Autograd records the two copies, so the backward pass is computed on the CPU as well."""

    @functools.wraps(original, assigned=("__name__", "__doc__"), updated=())
    def compute(*arguments: Any, **options: Any) -> Any:
        card = card_of(torch, (arguments, options))
        if card is None or not needs_magma(name, arguments, options):
            return original(*arguments, **options)
        out = options.pop("out", None)
        on_cpu = {key: moved(torch, value, "cpu") for key, value in options.items()}
        result = original(*moved(torch, arguments, "cpu"), **on_cpu)
        if out is None:
            return moved(torch, result, card)
        for target, part in zip(tensors_in(torch, out), tensors_in(torch, result)):
            target.resize_(part.shape).copy_(part)
        return out if isinstance(out, torch.Tensor) else type(result)(out)

    # TorchScript knows its operators by their identity.
    builtins = getattr(torch.jit, "_builtins", torch.jit)
    operator = builtins._find_builtin(original)
    if operator is not None:
        builtins._register_builtin(compute, operator)
    return compute


def refusing_magma(torch: Any, call: Function) -> Function:
    """TorchScript calls operators from C++, where they cannot be sent to the CPU."""

    def guarded(script: Any, *arguments: Any, **options: Any) -> Any:
        if not hasattr(script, "_oldflame_operator"):
            graph = str(getattr(script, "inlined_graph", script.graph))
            found = re.search(IN_A_GRAPH, graph)
            script._oldflame_operator = found and found.group(1)
            script._oldflame_names_card = re.search(NAMES_A_CARD, graph) is not None
        if script._oldflame_operator and (
            script._oldflame_names_card or card_of(torch, (arguments, options)) is not None
        ):
            raise RuntimeError(
                "This TorchScript code uses '{}', which needs MAGMA, and MAGMA has no code for "
                "this GPU: the result could be wrong. Run this model on the CPU, or without "
                "TorchScript (set PYTORCH_JIT=0). This check is oldflame's.".format(
                    script._oldflame_operator
                )
            )
        return call(script, *arguments, **options)

    return guarded


def replace_operator(torch: Any, owner: Any, attribute: str, name: str) -> None:
    try:
        original = getattr(owner, attribute)
    except (AttributeError, RuntimeError):  # torch.ops raises the second
        return
    # What is written in Python calls one of the others, and TorchScript needs its source. From
    # 1.11, torch.ops holds objects that PyTorch relies on.
    if type(original).__name__ in ("builtin_function_or_method", "method_descriptor"):
        replacement = through_cpu(torch, name, original)
        replacement.__qualname__ = attribute  # with the module, how pickle finds it
        replacement.__module__ = getattr(owner, "__name__", "torch")
        setattr(owner, attribute, replacement)


def after_torch(torch: Any) -> None:
    # Only a lowered PyTorch has this switch. Up to 1.9 it would still say that it has no code.
    warnings.filterwarnings("ignore", r"\s*Found GPU\d+ .* which is of cuda capability 3\.0\.")
    for name in MAGMA_OPERATORS.split():
        replace_operator(torch, getattr(torch, "linalg", None), name, name)
        replace_operator(torch, torch.ops.aten, "linalg_" + name, name)
        if name != "norm":  # which outside linalg is of vectors, or else calls nuclear_norm
            for owner in (torch, torch.Tensor, getattr(torch, "_VF", None), torch.ops.aten):
                replace_operator(torch, owner, name, name)
    for kind in ("ScriptFunction", "ScriptMethod"):
        script = getattr(torch._C, kind, None)
        if script is not None:
            script.__call__ = refusing_magma(torch, script.__call__)
