"""Real work for each application. Run in the environment under test, as

python real_work.py APPLICATION SPEECH.wav DEVICE
"""

import json
import os
import shutil
import sys
import wave

import numpy

MODEL = "openai/whisper-tiny"
DEVICE = sys.argv[3]


def speech(path):
    """The recording, at the 16 kHz that Whisper takes."""
    with wave.open(path) as file:
        rate = file.getframerate()
        samples = numpy.frombuffer(file.readframes(file.getnframes()), numpy.int16) / 32768
    times = numpy.arange(0, len(samples), rate / 16000)
    return numpy.interp(times, numpy.arange(len(samples)), samples).astype(numpy.float32)


def with_transformers(path):
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", MODEL, device=DEVICE)
    return recognise(speech(path), generate_kwargs={"language": "en"})["text"]


def with_whisper(path):
    """With the same weights, renamed: OpenAI's own copy is on no package registry."""
    import whisper
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    names = [
        ("model.", ""),
        ("encoder.layer_norm", "encoder.ln_post"),
        ("decoder.layer_norm", "decoder.ln"),
        ("layers", "blocks"),
        ("self_attn_layer_norm", "attn_ln"),
        ("encoder_attn_layer_norm", "cross_attn_ln"),
        ("final_layer_norm", "mlp_ln"),
        ("self_attn", "attn"),
        ("encoder_attn", "cross_attn"),
        ("q_proj", "query"),
        ("k_proj", "key"),
        ("v_proj", "value"),
        ("out_proj", "out"),
        ("fc1", "mlp.0"),
        ("fc2", "mlp.2"),
        ("embed_positions.weight", "positional_embedding"),
        ("embed_tokens", "token_embedding"),
    ]
    weights = {}
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        for theirs, own in names:
            name = name.replace(theirs, own)
        weights[name] = tensor
    model = whisper.Whisper(whisper.ModelDimensions(80, 1500, 384, 6, 4, 51865, 448, 384, 6, 4))
    model.load_state_dict(weights)
    return model.to(DEVICE).transcribe(speech(path), language="en", fp16=False, temperature=0)[
        "text"
    ]


def with_ultralytics(_):
    """An untrained network, through the whole of a prediction: NumPy in, suppression, boxes out."""
    import torch
    from ultralytics import YOLO

    torch.manual_seed(0)
    picture = numpy.random.default_rng(0).integers(0, 255, (160, 160, 3), numpy.uint8)
    (result,) = YOLO("yolov8n.yaml").predict(
        picture, device=DEVICE, conf=1e-6, imgsz=160, max_det=5
    )
    return f"{len(result.boxes.xyxy.cpu().numpy())} boxes"


def with_demucs(path):
    """Its command, with the untrained model that it has for its own tests."""
    import glob

    from demucs.separate import main

    main(["-n", "demucs_unittest", "-d", DEVICE, "-o", "separated", path])
    return f"{len(glob.glob('separated/*/*/*.wav'))} stems"


def read_safetensors(path):
    """Its float32 arrays, for an environment that has no reader of that format."""
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.read()
    header.pop("__metadata__", None)
    return {
        name: numpy.frombuffer(data[slice(*row["data_offsets"])], "f4").reshape(row["shape"])
        for name, row in header.items()
    }


def converted_whisper(folder="converted"):
    """The same weights in CTranslate2's format. Its own converter would need PyTorch."""
    from ctranslate2.specs import WhisperSpec
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    weights = read_safetensors(hf_hub_download(MODEL, "model.safetensors"))

    def linear(spec, *names):
        parts = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", numpy.zeros(384, "f4")) for name in names]
        spec.weight, spec.bias = numpy.concatenate(parts), numpy.concatenate(biases)

    def norm(spec, name):
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(spec, name, *groups):
        for part, group in zip(spec.linear, [*groups, ["out"]], strict=True):
            linear(part, *(f"{name}.{one}_proj" for one in group))
        norm(spec.layer_norm, f"{name}_layer_norm")

    spec = WhisperSpec(4, 6, 4, 6)
    for half, name in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        half.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            own = f"{name}.layers.{number}"
            attention(layer.self_attention, f"{own}.self_attn", "qkv")
            if half is spec.decoder:
                attention(layer.attention, f"{own}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{own}.fc1")
            linear(layer.ffn.linear_1, f"{own}.fc2")
            norm(layer.ffn.layer_norm, f"{own}.final_layer_norm")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight

    with open(hf_hub_download(MODEL, "generation_config.json")) as file:
        generation = json.load(file)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    os.makedirs(folder, exist_ok=True)
    words = Tokenizer.from_file(shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), folder))
    spec.register_vocabulary([words.id_to_token(number) for number in range(51865)])
    spec.validate()
    spec.optimize()
    spec.save(folder)
    return folder


def with_faster_whisper(path):
    """One by one and in batches, with the detection of voices and of the language, and word times."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(converted_whisper(), device=DEVICE, compute_type="float32")
    texts = []
    for way in (model, BatchedInferencePipeline(model)):
        segments, _ = way.transcribe(path, vad_filter=True, word_timestamps=True, beam_size=2)
        texts.append("".join(word.word for segment in segments for word in segment.words))
    return texts[0] if texts[0][:13].lower() == texts[1][:13].lower() else "they differ"


def with_ctranslate2(_):
    """Only the encoder, which needs both cuDNN and cuBLAS, and ends whatever values it meets."""
    import ctranslate2

    model = ctranslate2.models.Whisper(converted_whisper(), DEVICE, compute_type="float32")
    encoded = model.encode(ctranslate2.StorageView.from_array(numpy.zeros((1, 80, 3000), "f4")))
    result = f"{encoded.shape} on {encoded.device}"
    del encoded  # its memory belongs to the model's thread, and freeing it later hangs
    return result


def with_whisperx(path):
    """Its detector of voices is a pickled model, which PyTorch 2.6 and later refuse by default."""
    import whisperx

    model = whisperx.load_model(converted_whisper(), DEVICE, compute_type="float32", language="en")
    return "".join(segment["text"] for segment in model.transcribe(speech(path))["segments"])


def with_kornia(_):
    """The edges of a square lie on its border, and nowhere else."""
    import torch
    from kornia.filters import canny

    picture = torch.zeros(1, 1, 32, 32, device=DEVICE)
    picture[..., 8:24, 8:24] = 1
    edges = canny(picture)[1][0, 0]
    is_border = edges.sum() >= 56 and edges[11:21, 11:21].sum() == edges[:5].sum() == 0
    return "a border" if is_border else f"{edges.sum()} other points"


def with_diffusers(_):
    """A small untrained network with a LoRA, quantised by torchao, makes a picture."""
    import torch
    from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel
    from peft import LoraConfig, inject_adapter_in_model
    from torchao.quantization import Int8WeightOnlyConfig, quantize_

    blocks = {"down_block_types": ["AttnDownBlock2D"], "up_block_types": ["AttnUpBlock2D"]}
    unet = UNet2DModel(sample_size=8, block_out_channels=[32], layers_per_block=1, **blocks)
    inject_adapter_in_model(LoraConfig(r=2, target_modules=["to_q", "to_v"]), unet)
    quantize_(unet, Int8WeightOnlyConfig())
    pipeline = DDPMPipeline(unet, DDPMScheduler()).to(DEVICE)
    with torch.no_grad():
        (picture,) = pipeline(num_inference_steps=2, output_type="np").images
    return f"{numpy.isfinite(picture).sum()} values"


if __name__ == "__main__":
    result = globals()[f"with_{sys.argv[1]}"](sys.argv[2])
    print(f"\n{result}")
