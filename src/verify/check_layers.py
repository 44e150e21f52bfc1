"""The default checks: a little work for each layer under PyTorch, on a device and on the CPU.

Inputs are made on the CPU and results are compared there, so that a check uses little besides the
layer that it names. None holds over 30 MB at once, and no kernel comes near the two seconds after
which a card that drives a display stops it.
"""

import contextlib
import re
from typing import Any, Callable, Dict, Iterator, List, NamedTuple

from check_outcomes import Facts, NotApplicableError, WrongResultError

torch: Any = __import__("torch")
nn = torch.nn
Results = Dict[str, Any]

# CUB and Thrust give a block a few thousand items, so this takes many, and the last is not full.
MANY = 200003


def noise(device: str, *shape: int) -> Any:
    return torch.randn(*shape).to(device)


def half_noise(device: str, *shape: int) -> Any:
    """Many releases have no half arithmetic on the CPU, which gets the same values as floats."""
    values = torch.randn(*shape).half().to(device)
    return values.float() if device == "cpu" else values


@contextlib.contextmanager
def without_cudnn() -> Iterator[None]:
    before, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = before


def both_ways(name: str, device: str, layer: Any, x: Any) -> Results:
    """A layer's output and gradients."""
    output = layer.to(device)(x.requires_grad_())
    output = output[0] if isinstance(output, tuple) else output
    output.mul(torch.randn(output.shape).to(device)).sum().backward()
    return {
        name: output,
        name + ", input gradient": x.grad,
        name + ", weight gradient": next(layer.parameters()).grad,
    }


def kernels(device: str) -> Results:
    x = noise(device, 64, 257)
    index = torch.randperm(64).to(device)
    return {
        "arithmetic": (x * 2 + 1).tanh(),
        "sum": x.sum(1),
        "maximum": x.max(0)[0],
        "softmax": x.softmax(1),
        "indexing": x[index],
        "joining": torch.cat([x, x.flip(0)], 1),
        "double precision": x.double().exp().mean(),
        "random numbers": (torch.rand(100000, device=device).cpu().mean() * 10).round(),
    }


def reductions(device: str) -> Results:
    whole = torch.randperm(MANY).to(device)
    wide = noise(device, 5, 40009)
    if device == "cpu":
        wide = wide.double()  # old releases add up in one float, and drift
    return {
        "sum of all": whole.sum(),
        "place of the largest": whole.argmax(),
        "sums of long rows": wide.sum(1),
        "sums of long columns": wide.t().contiguous().sum(0),
        "variance": wide.var(1),
        "norm": wide.norm(),
        "softmax of long rows": wide.log_softmax(1),
        "histogram": whole.remainder(97).bincount(),
    }


def half_precision(device: str) -> Results:
    x = half_noise(device, 64, 257)
    return {
        "arithmetic": (x * 2 + 1).tanh(),
        "mean": x.mean(1),
        "softmax": x.softmax(1) * 100,
        "layer norm": nn.functional.layer_norm(x, (257,)),
    }


def cublas(device: str) -> Results:
    return {
        "matrix product": noise(device, 130, 70).mm(noise(device, 70, 90)),
        "batched product": noise(device, 4, 33, 17).bmm(noise(device, 4, 17, 9)),
        "large product": noise(device, 384, 520).matmul(noise(device, 520, 260)),
        "double precision": noise(device, 40, 40).double().mm(noise(device, 40, 40).double()),
        **both_ways("linear layer", device, nn.Linear(96, 80), noise(device, 32, 96)),
    }


def half_products(device: str) -> Results:
    try:
        return {"half product": half_noise(device, 64, 32).matmul(half_noise(device, 32, 48))}
    except RuntimeError as error:
        if re.search("STATUS_(ARCH_MISMATCH|NOT_SUPPORTED)|architectural feature", str(error)):
            raise NotApplicableError("cuBLAS has none for this card, so use float32") from error
        raise


def own_convolution(device: str) -> Results:
    with without_cudnn():
        return {
            **both_ways("2D", device, nn.Conv2d(3, 8, 3, padding=1), noise(device, 2, 3, 33, 31)),
            **both_ways(
                "depthwise", device, nn.Conv2d(4, 4, 3, groups=4), noise(device, 2, 4, 9, 9)
            ),
            **both_ways("LSTM", device, nn.LSTM(12, 16), noise(device, 5, 3, 12)),
            "pooling": nn.functional.max_pool2d(noise(device, 2, 3, 32, 32), 2),
            "upsampling": nn.functional.interpolate(noise(device, 2, 3, 9, 9), scale_factor=2),
        }


def require_cudnn(device: str) -> None:
    if device != "cpu" and not torch.backends.cudnn.is_available():
        raise NotApplicableError("this PyTorch was built without cuDNN")


def cudnn_convolution(device: str) -> Results:
    require_cudnn(device)
    layers = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8))
    return both_ways("convolution", device, layers, noise(device, 4, 3, 16, 16))


def cudnn_rnn(device: str) -> Results:
    require_cudnn(device)
    return both_ways("LSTM", device, nn.LSTM(12, 16, 2), noise(device, 7, 3, 12))


def attention(device: str) -> Results:
    x = noise(device, 70, 2, 64).requires_grad_()
    output = nn.MultiheadAttention(64, 4).to(device)(x, x, x)[0]
    output.mul(noise(device, 70, 2, 64)).sum().backward()
    results = {"multi-head attention": output, "its gradient": x.grad}
    fused = getattr(nn.functional, "scaled_dot_product_attention", None)
    if fused is not None:
        query, key, value = (noise(device, 2, 4, 150, 32) for _ in range(3))
        results["fused attention"] = fused(query, key, value, is_causal=True)
    return results


def normalisation(device: str) -> Results:
    with without_cudnn():
        return {
            **both_ways("layer norm", device, nn.LayerNorm(1280), noise(device, 37, 1280)),
            **both_ways("group norm", device, nn.GroupNorm(4, 16), noise(device, 2, 16, 24, 24)),
            **both_ways("batch norm", device, nn.BatchNorm2d(8), noise(device, 4, 8, 24, 24)),
        }


def embedding(device: str) -> Results:
    results = {}
    # Beyond some thousands of indices, the gradient is made by sorting them.
    for name, layer, shape in (
        ("few words", nn.Embedding(300, 32), (4, 50)),
        ("many words", nn.Embedding(300, 32), (8, 700)),
        ("bags of words", nn.EmbeddingBag(300, 32), (40, 9)),
    ):
        output = layer.to(device)(torch.randint(300, shape).to(device))
        output.mul(torch.randn(output.shape).to(device)).sum().backward()
        results.update({name: output, name + ", gradient": layer.weight.grad})
    return results


def sparse(device: str) -> Results:
    places, values = torch.randint(200, (2, 6000)).to(device), noise(device, 6000)
    matrix = torch.sparse_coo_tensor(places, values, (200, 200), device=device).coalesce()
    return {
        "merged entries": matrix.to_dense(),
        "sparse product": torch.sparse.mm(matrix, noise(device, 200, 30)),
    }


def cufft(device: str) -> Results:
    x = noise(device, 8, 120)
    if hasattr(torch, "rfft"):
        return {"transform": torch.rfft(x, 1)}
    return {"transform": torch.view_as_real(torch.fft.rfft(x))}


def linear_algebra(device: str) -> Results:
    root = torch.randn(3, 24, 24)
    batch = (root.bmm(root.transpose(1, 2)) + 24 * torch.eye(24)).to(device)
    right = noise(device, 3, 24, 2) * 50
    linalg = getattr(torch, "linalg", None)
    try:
        if hasattr(linalg, "eigvalsh"):
            modern: Any = linalg
            factors, solution = modern.cholesky(batch), modern.solve(batch, right)
            eigenvalues = modern.eigvalsh(batch[0])
        else:
            factors, solution = torch.cholesky(batch), torch.solve(right, batch)[0]
            eigenvalues = torch.symeig(batch[0])[0]
        return {
            "inverse": batch[0].inverse() * 50,
            "batched inverse": batch.inverse() * 50,
            "Cholesky factors": factors,
            "solution": solution,
            "determinant": batch.slogdet()[1],
            "eigenvalues": eigenvalues,
            "singular values": batch[0].svd()[1],
        }
    except RuntimeError as error:
        if re.search("MAGMA library not found|(with|without) MAGMA", str(error)):
            raise NotApplicableError(
                "this PyTorch was built without MAGMA, so some of it raises an error on the card"
            ) from error
        raise


def sort_and_scan(device: str) -> Results:
    x = torch.randperm(MANY).to(device)
    rows = x[:60000].view(20, 3000)
    chosen = x.remainder(3).eq(0)
    return {
        "sort": x.sort()[1],
        "sort of rows": rows.sort(1)[1],
        "sort of short rows": rows.reshape(600, 100).sort(1)[1],
        "largest": x.topk(10)[0],
        "median": x.median(),
        "running sum": x.cumsum(0),
        "running sums of rows": rows.cumsum(1),
        "selection": x.masked_select(chosen),
        "places": chosen.nonzero(),
        "unique": x.remainder(5003).unique(sorted=True),
    }


def compiled_kernels(device: str) -> Results:
    x, y = noise(device, 1000), noise(device, 1000)
    if device == "cpu":
        return {"compiled kernel": x * y + x}
    if not hasattr(torch.cuda, "jiterator"):
        # These releases compile only what TorchScript fuses, after it has seen a few calls.
        fused = torch.jit.trace(lambda a, b: a * b + a, (x, y), check_trace=False)
        result = [fused(x, y) for _ in range(4)][-1]
        if not re.search("FusionGroup|TensorExprGroup", str(fused.graph_for(x, y))):
            raise NotApplicableError("TorchScript compiled nothing")
        return {"compiled kernel": result}
    source = "template <typename T> T oldflame_check(T x, T y) { return x * y + x; }"
    return {"compiled kernel": torch.cuda.jiterator._create_jit_fn(source)(x, y)}


def training(device: str) -> Results:
    first, last = nn.Conv2d(1, 4, 3), nn.Linear(36, 3)
    model = nn.Sequential(first, nn.Tanh(), nn.AvgPool2d(2), nn.Flatten(), last).to(device)
    x, labels = noise(device, 32, 1, 8, 8), torch.randint(3, (32,)).to(device)
    losses = []
    with without_cudnn():
        for _ in range(10):
            model.zero_grad()
            loss = nn.functional.cross_entropy(model(x), labels)
            loss.backward()
            # By hand, because torch.optim imports the compiler, which takes seconds.
            for weight in (first.weight, first.bias, last.weight, last.bias):
                weight.data.sub_(weight.grad * 0.1)
            losses.append(loss.item())
    if not losses[-1] < losses[0]:
        raise WrongResultError("the loss went from {} to {}".format(losses[0], losses[-1]))
    return {"losses": torch.tensor(losses), "weights": first.weight}


def torchvision_kernels(device: str) -> Results:
    ops = getattr(__import__("torchvision"), "ops", None)
    if ops is None:
        raise NotApplicableError("this torchvision has no kernels")
    corners = torch.rand(300, 2) * 24
    boxes = torch.cat([corners, corners + torch.rand(300, 2) * 7 + 1], 1).to(device)
    regions = torch.cat([torch.zeros(20, 1).to(device), boxes[:20]], 1)
    image = noise(device, 1, 4, 32, 32)
    return {
        "nms": ops.nms(boxes, torch.randperm(300).float().to(device), 0.5),
        "roi_align": ops.roi_align(image, regions, (5, 5), 1.0, 2),
    }


def torchaudio_kernels(device: str) -> Results:
    functional: Any = getattr(__import__("torchaudio"), "functional", None)
    results = {}
    if hasattr(functional, "lfilter"):
        a, b = (torch.tensor(taps).to(device) for taps in ([1.0, -0.5, 0.2], [0.3, 0.2, 0.1]))
        results["lfilter"] = functional.lfilter(noise(device, 2, 100) * 0.3, a, b)
    if hasattr(functional, "rnnt_loss"):
        numbers = ([[1, 2, 3]], [6], [3])  # the targets, and the lengths of both sequences
        targets = [torch.tensor(values).int().to(device) for values in numbers]
        scores = noise(device, 1, 6, 4, 5)
        try:
            results["rnnt_loss"] = functional.rnnt_loss(scores, *targets, blank=0)
        except (AttributeError, RuntimeError) as error:
            # Some builds leave it out, or have it only for the CPU.
            if not re.search("No such operator|has no attribute|Could not run", str(error)):
                raise
    if not results:
        raise NotApplicableError("this torchaudio has no kernels")
    return results


class Check(NamedTuple):
    id: str
    layer: str
    title: str
    compute: Callable[[str], Results]
    tolerance: float = 1e-3  # of a value plus its tensor's mean size, or plus 1
    companion: str = ""


CHECKS = [
    Check("kernels", "PyTorch", "PyTorch's own kernels", kernels),
    Check("reductions", "PyTorch", "sums over large tensors", reductions),
    Check("half", "PyTorch", "half precision", half_precision, 2e-2),
    Check("normalisation", "PyTorch", "normalisation layers", normalisation),
    Check("embedding", "PyTorch", "embeddings", embedding),
    Check("cublas", "cuBLAS", "matrix products", cublas),
    Check("cublas-half", "cuBLAS", "matrix products in half precision", half_products, 5e-2),
    Check("attention", "PyTorch", "attention", attention),
    Check("convolution", "PyTorch", "convolution and recurrence without cuDNN", own_convolution),
    Check("cudnn-convolution", "cuDNN", "convolution", cudnn_convolution),
    Check("cudnn-rnn", "cuDNN", "recurrent layers", cudnn_rnn),
    Check("cufft", "cuFFT", "Fourier transform", cufft),
    Check("sparse", "cuSPARSE", "sparse tensors", sparse),
    Check("linear-algebra", "cuSOLVER and MAGMA", "linear algebra", linear_algebra),
    Check("sort-scan", "CUB and Thrust", "sort, scan and select", sort_and_scan),
    Check("compiled-kernels", "NVRTC", "kernels compiled at run time", compiled_kernels),
    Check("training", "PyTorch", "a training step", training),
    *(
        Check(name + "-kernels", name, name + "'s own kernels", compute, companion=name)
        for name, compute in (
            ("torchvision", torchvision_kernels),
            ("torchaudio", torchaudio_kernels),
        )
    ),
]


def compare_with_cpu(check: Check, device: str, switches: List[str]) -> Facts:
    if device != "cpu":
        torch.cuda.set_device(device)
    outcomes: List[Results] = []
    for where in ("cpu", device):
        torch.manual_seed(0)
        outcomes.append({name: got.detach().cpu() for name, got in check.compute(where).items()})
    for name, got in outcomes[1].items():
        expected = outcomes[0][name]
        tolerance = check.tolerance if expected.is_floating_point() else 0.0
        scale = max(1.0, expected.double().abs().mean().item())
        if got.shape != expected.shape or not torch.allclose(
            got.double(), expected.double(), tolerance, tolerance * scale
        ):
            raise WrongResultError("wrong result: '{}' differs from the CPU's".format(name))
    if check.compute is compiled_kernels and device == "cpu":
        raise NotApplicableError("nothing is compiled for the CPU")
    if check.compute is linear_algebra and "magma" in switches:
        return {"detail": "MAGMA has no code for this card, so the hook has the CPU compute it."}
    return {}


def train_on_cpu() -> None:
    torch.manual_seed(0)
    training("cpu")


def numpy_bridge() -> None:
    __import__("numpy")  # its own error says more than PyTorch's "Numpy is not available"
    values = torch.arange(6).float()
    if not torch.equal(torch.from_numpy(values.numpy() * 2), values * 2):
        raise WrongResultError("an array came back from NumPy with other values")


def load_companion(name: str) -> None:
    __import__(name)
    # One that was compiled for another PyTorch may import with only a warning, and lack its
    # operators. They are registered with PyTorch from 1.4 on.
    if name == "torchvision" and not re.match(r"1\.[0-3]\.", str(torch.__version__)):
        try:
            torch.ops.torchvision.nms(torch.zeros(1, 4), torch.zeros(1), 0.5)
        except (AttributeError, RuntimeError) as error:
            raise ImportError(
                "its compiled part did not load, so it was probably made for another PyTorch "
                "({})".format(error)
            ) from error


def start_cuda() -> List[str]:
    """The names of the cards."""
    torch.cuda.init()
    for backend in (getattr(torch.backends.cuda, "matmul", None), torch.backends.cudnn):
        if backend is not None and hasattr(backend, "allow_tf32"):
            backend.allow_tf32 = False
    names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    if not names:
        raise RuntimeError("CUDA shows no card")
    return names
