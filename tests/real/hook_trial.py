"""Run by test_verify.py in a real PyTorch that has the hook. It prints "sound" at the end.

Without a card, a tensor counts as being on one while `on_card` is set, and each copy is counted.
"""

import pickle
import sys
import warnings

import torch

warnings.simplefilter("ignore")
switches = sys.modules["_oldflame_magma"]
assert sys.modules["_oldflame_hook"].applied == ["compile", "cudnn", "magma"]

torch.backends.cudnn.enabled = True
assert not torch.backends.cudnn.enabled
with torch.backends.cudnn.flags(enabled=True):
    assert not torch.backends.cudnn.enabled

model = torch.nn.Linear(2, 2)
if hasattr(torch, "compile"):
    assert torch.compile(model, mode="max-autotune") is model
    assert torch.compile(fullgraph=True)(model) is model

on_card, copies = False, []
moved = switches.moved
switches.card_of = lambda *_: "cpu:0" if on_card else None
switches.moved = lambda _, value, device: copies.append(device) or moved(torch, value, device)


def goes_through_cpu(work):
    global on_card
    on_card = False
    expected = work()
    on_card = True
    del copies[:]
    got = work()
    assert isinstance(got, tuple) == isinstance(expected, tuple)
    values = [[part.tolist() for part in switches.tensors_in(torch, v)] for v in (got, expected)]
    assert values[0] == values[1]
    return "cpu" in copies


a = (torch.eye(4) * 4 + torch.ones(4, 4)).requires_grad_()
plain, b = a.detach(), torch.ones(4, 2)
needing = [
    lambda: torch.inverse(a),
    lambda: a.det(),
    lambda: torch.autograd.grad(a.logdet(), a),
    lambda: torch.svd(a).S,
    lambda: plain.lu(),
    lambda: torch.norm(a, "nuc"),
    lambda: a.matrix_power(-1),
    lambda: torch.pinverse(input=a),
    lambda: torch.inverse(plain, out=torch.empty(4, 4)),
    lambda: torch.svd(plain, out=(torch.empty(0), torch.empty(0), torch.empty(0))),
    lambda: torch.distributions.MultivariateNormal(b[:, 0], a).scale_tril,
]
everyday = [lambda: a.norm(), lambda: torch.norm(a, 2), lambda: a.matrix_power(2), lambda: a @ b]
if hasattr(getattr(torch, "linalg", None), "solve"):
    needing += [lambda: torch.linalg.solve(a, b), lambda: torch.linalg.norm(a, 2)]
    everyday += [lambda: torch.linalg.norm(a), lambda: torch.linalg.norm(a, 2, 1)]
    everyday += [lambda: torch.linalg.norm(a[0], 2)]
else:
    needing += [lambda: torch.solve(b, a), lambda: torch.symeig(a, eigenvectors=True)]
if not hasattr(torch._ops, "OpOverloadPacket"):
    needing += [lambda: torch.ops.aten.inverse(a)]
missed = [n for n, work in enumerate(needing) if not goes_through_cpu(work)]
assert not missed, missed
assert [n for n, work in enumerate(everyday) if goes_through_cpu(work)] == []
assert pickle.loads(pickle.dumps(torch.inverse)) is torch.inverse


def inverted(x):
    return torch.inverse(x) + torch.norm(x)


def normalised(x):
    return x / torch.norm(x)


class Inverter(torch.nn.Module):
    def forward(self, x):
        return x.inverse()


assert torch.allclose(torch.jit.script(normalised)(plain), normalised(plain))
for source in (inverted, Inverter()):
    on_card = False
    script = torch.jit.script(source)
    assert torch.allclose(script(plain), source(plain))
    on_card = True
    try:
        script(plain)
    except RuntimeError as error:
        assert "This TorchScript code uses 'inv" in str(error)
    else:
        raise AssertionError("TorchScript reached MAGMA")
print("sound")
