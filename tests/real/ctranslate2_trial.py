"""Saves a tiny encoder in the folder that is named, and loads it on the card in each compute type."""

import ctypes
import os
import sys

import ctranslate2
import numpy

WIDTH = 16


def fill(part, *shape):
    part.weight = numpy.ones(shape, "float32")


def fill_norm(norm):
    norm.gamma, norm.beta = numpy.ones((2, WIDTH), "float32")


encoder = ctranslate2.specs.TransformerEncoderSpec(1, 2)
(layer,) = encoder.layer
fill(encoder.embeddings[0], 4, WIDTH)
fill(layer.self_attention.linear[0], 3 * WIDTH, WIDTH)
for linear in (layer.self_attention.linear[1], layer.ffn.linear_0, layer.ffn.linear_1):
    fill(linear, WIDTH, WIDTH)
for owner in (encoder, layer.self_attention, layer.ffn):
    fill_norm(owner.layer_norm)
spec = ctranslate2.specs.TransformerEncoderModelSpec(encoder)
spec.register_vocabulary(["<unk>", "<s>", "</s>", "word"])
spec.validate()
os.makedirs(sys.argv[1], exist_ok=True)
spec.save(sys.argv[1])

for kind in ("float16", "bfloat16", "int8_float16", "int8"):
    model = ctranslate2.Encoder(sys.argv[1], device="auto", compute_type=kind)
    print(model.compute_type)
ctypes.CDLL("libcublas.so.12")  # as CTranslate2 opens it for its first product
print("found")
