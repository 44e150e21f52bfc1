"""Programs that know nothing of old cards, in bfloat16. Run as: DEVICE PROGRAM...

Prints a JSON object: for each, its error against float32 on the CPU, that of bfloat16 on the CPU
for comparison, and the MiB that it took on the card. With `kepler` as the device, the
CPU stands in for such a card, as in adaptation_values.py, so that the adaptations' own values show.
"""

import copy
import json
import math
import sys
import warnings

import torch
from torch.utils._python_dispatch import TorchDispatchMode

warnings.simplefilter("ignore")
BF16 = torch.bfloat16
TOKENS = 1024


def language_model():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    text = " ".join(f"Room {number} holds {number * 7 % 31} lamps." for number in range(200))
    ids = AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids[:, :TOKENS]
    model = AutoModelForCausalLM.from_pretrained(name)
    return model, lambda model, ids: model.lm_head(model.model(ids)[0][:, -8:]), ids


def whisper():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name = "openai/whisper-tiny"
    sound = torch.sin(torch.arange(48000) ** 1.2 * 2 * math.pi / 800).numpy()
    extract = WhisperProcessor.from_pretrained(name)
    features = extract(sound, sampling_rate=16000, return_tensors="pt").input_features
    start = torch.tensor([[50258, 50259, 50359, 50363]])
    model = WhisperForConditionalGeneration.from_pretrained(name)
    return model, lambda model, x, ids: model(x, decoder_input_ids=ids).logits, features, start


def unet():
    from diffusers import UNet2DConditionModel

    model = UNet2DConditionModel(
        block_out_channels=(32, 64),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        attention_head_dim=2,
        cross_attention_dim=32,
    )
    operands = torch.randn(1, 4, 48, 48), torch.tensor([500]), torch.randn(1, 77, 32)
    return model, lambda model, *given: model(*given).sample, *operands


def vae():
    from diffusers import AutoencoderKL

    model = AutoencoderKL(
        block_out_channels=(32, 32, 64),
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
    )
    return model, lambda model, x: model(x).sample, torch.randn(1, 3, 160, 160)


class QuickProducts(TorchDispatchMode):
    """Most processors multiply bfloat16 a hundred times slower than float32."""

    def __torch_dispatch__(self, operator, _types, arguments=(), options=None):
        if not any(word in operator.__name__ for word in ("mm.", "convolution")):
            return operator(*arguments, **(options or {}))
        wide = [part.float() if torch.is_tensor(part) else part for part in arguments]
        return operator(*wide, **(options or {})).to(arguments[0].dtype)


@torch.no_grad()
def run(device, kind, model, work, *operands):
    model = copy.deepcopy(model).eval().to(kind).to(device)
    operands = [(t.to(kind) if t.is_floating_point() else t).to(device) for t in operands]
    return work(model, *operands).cpu().double()


def error_of(got, exact):
    return float((got - exact).norm() / exact.norm())


device, *names = sys.argv[1:]
torch.manual_seed(0)
programs = {name: globals()[name]() for name in names}
exact = {name: run("cpu", torch.float32, *programs[name]) for name in names}
with QuickProducts():
    rounded = {name: run("cpu", BF16, *programs[name]) for name in names}
found = {name: {"cpu": error_of(rounded[name], exact[name])} for name in names}
if device != "cuda":
    __import__("adaptation_values").adapt()
for name in names:
    got = run(device if device == "cuda" else "cpu", BF16, *programs[name])
    found[name]["error"] = error_of(got, exact[name])
    if device == "cuda":
        found[name]["mib"] = torch.cuda.max_memory_allocated() >> 20
        torch.cuda.reset_peak_memory_stats()
print(json.dumps(found))
