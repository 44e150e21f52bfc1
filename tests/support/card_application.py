"""An application with a real PyTorch, for repairs on a mock card."""

from support.card import run_on_card
from support.installing import BASE_PYTHON, UV
from support.program import output_of

PROGRAM = """\
import torch

def train(device):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(288, 2)
    model = torch.nn.Sequential(*layers).to(device)
    model(torch.randn(4, 3, 8, 8).to(device) * 2).pow(2).sum().backward()
    return model[0].weight.grad.cpu()

print("as on the CPU" if torch.allclose(train("cuda"), train("cpu"), atol=1e-3) else "not computed")
"""


def make_application(oldflame, *packages):
    """Makes the folder `app`, as a user would have it, and returns its Python."""
    folder = oldflame.folder / "app"
    output_of(BASE_PYTHON, "-m", "venv", "--without-pip", folder / "venv")
    (folder / "requirements.txt").write_text("torch\n")
    (folder / "main.py").write_text(PROGRAM)
    variables = {"UV_CACHE_DIR": str(oldflame.folder / "cache/uv")} | oldflame.env
    output_of(
        UV, "pip", "install", "--quiet", "--python", folder / "venv", *packages, env=variables
    )
    return folder / "venv/bin/python"


def start_program(python, card, driver, **options):
    return run_on_card(card, python, "-c", PROGRAM, driver=driver, **options)
