import json
import subprocess
import urllib.request

import numpy as np
import pytest
from graphs import check, drawn, reference, write
from published import assert_fine_tunes_from_r, download, tokens

from harness import ROOT
from harness.arrays import assert_close
from harness.packages import ACTIVATED

pytestmark = pytest.mark.usefixtures("in_folder")

MINILM = "Xenova/all-MiniLM-L6-v2"
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def test_minilm(library):
    batches = [tokens(*shape, INPUTS) for shape in [(1, 3), (3, 131)]]
    model = check(library, download(MINILM, "onnx/model.onnx"), *batches, tolerance=1e-4)
    counts = [model.operators().count(name) for name in ("Attention", "LayerNorm", "LeakyReLU")]
    assert counts == [6, 13, 6]


def test_java_serves_sentence_embeddings():
    model, vocabulary = (download(MINILM, name) for name in ("onnx/model.onnx", "vocab.txt"))
    command = [*ACTIVATED, "java", ROOT / "examples/java/EmbedSentences.java", model, vocabulary, 0]
    texts = ["A naïve kitten slept.", "The cat is asleep.", "Interest rates rose again!"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[1]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            kitten, cat, rates = np.array(
                [json.load(direct.open(url, x.encode(), 120)) for x in texts]
            )
        finally:
            server.kill()
    assert kitten @ cat > 0.5 > 0.2 > kitten @ rates

    words = vocabulary.read_text().splitlines()
    ids = np.array(
        [[words.index(x) for x in ["[CLS]", "a", "naive", "kitten", "slept", ".", "[SEP]"]]]
    )
    inputs = dict(zip(INPUTS, [ids, np.ones_like(ids), np.zeros_like(ids)], strict=True))
    mean = reference(model, inputs)[0][0].mean(axis=0)
    assert_close("The embedding", kitten, mean / np.linalg.norm(mean), 1e-4)


def test_r_fine_tunes_a_small_classifier():
    graph = """(float[N, 3, 32, 32] data) => (float[N, 10] scores) {
        a = Conv(data, filters) \n b = Relu(a) \n c = GlobalAveragePool(b) \n d = Flatten(c)
        scores = Gemm<transB=1>(d, dense)
    }"""
    assert_fine_tunes_from_r(write(graph, filters=drawn(32, 3, 5, 5) / 4, dense=drawn(10, 32)), 32)
