"""Usage: python -m fuzz.seeds FOLDER

Writes FOLDER/TARGET/seeds and FOLDER/TARGET/dictionary for each target of targets.cc.
"""

import gzip
import json
import math
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from images.pictures import MAGIC, encode, picture, write_records

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "tests/abi/fixtures/version1"
PART = b"<PART>"
DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]
NUMBERS = "-1 65536 16777216 2147483647 4294967296 9223372036854775807 1e300 inf nan None True"


def parts(*items):
    return PART.join(item if isinstance(item, bytes) else item.encode() for item in items)


def lines(words):
    return "\n".join(words.split())


def sample_rows():
    """The operator, inputs and attributes of each row of the sample table that is a valid call."""
    for path in sorted(ROOT.glob("tests/ops/samples/*.txt")):
        for line in path.read_text().splitlines():
            if "|" in line and not re.search(r"^#|\| *(fails|infers)|\d\dx\d\d|\d{5}", line):
                op, inputs, attributes, *_ = [*line.split("|"), ""]
                yield op.strip(), inputs.split(), attributes


def variable(name, tensor):
    extents, _, kind = tensor.partition("=")[0].partition(":")
    shape = "" if extents == "scalar" else extents.replace("x", ",")
    notes = {"__shape__": f"({shape})"}
    if kind in DTYPES:
        notes["__dtype__"] = str(DTYPES.index(kind))
    return {"op": "null", "name": name, "attrs": notes, "inputs": []}


def node(op, attributes, inputs):
    pairs = dict(word.split("=") for word in attributes.split())
    return {"op": op, "name": "n", "attrs": pairs, "inputs": [[i, 0, 0] for i in inputs]}


def graph(nodes, **notes):
    top = {"nodes": nodes, "arg_nodes": [0], "heads": [[len(nodes) - 1, 0, 0]]}
    if notes:
        top["attrs"] = {key: ["int", value] for key, value in notes.items()}
    return json.dumps(top, separators=(",", ":"))


def symbol():
    for op, inputs, attributes in sample_rows():
        nodes = [variable(f"v{i}", tensor) for i, tensor in enumerate(inputs or ["1"])]
        nodes.append(node(op, attributes, range(len(inputs))))
        numpy = {"is_np_shape": 1} if op.startswith("_np") else {}
        yield graph(nodes, mxnet_version=10901, **numpy)
    # Without a version, the reader adds the weights. The compiler folds and fuses these layers.
    layers = [
        node("Convolution", "kernel=(3,3) pad=(1,1) num_filter=4 weight_lr_mult=2", [0]),
        node("BatchNorm", "fix_gamma=False", [1]),
        node("elemwise_add", "", [2, 0]),
        node("Activation", "act_type=relu", [3]),
        node("Pooling", "kernel=(2,2) stride=(2,2)", [4]),
        node("FullyConnected", "num_hidden=3", [5]),
        node("SoftmaxOutput", "", [6]),
    ]
    nodes = [variable("data", "2x4x6x6")]
    for layer in layers:
        nodes.append({**layer, "name": f"n{len(nodes)}"})
        yield graph(nodes)
    inner = json.loads(graph(nodes[:1]))
    yield graph([nodes[0], {**node("relu", "", [0]), "control_deps": [0], "subgraphs": [inner]}])

    def over(op, attributes, *bodies):
        subgraphs = [json.loads(graph([variable("x", "1"), node(x, "", [0])])) for x in bodies]
        return graph([variable("v", "1"), {**node(op, attributes, [0]), "subgraphs": subgraphs}])

    loop = "num_outputs=1 num_out_data=1 cond_input_locs=(0,) "
    yield over(
        "_foreach",
        "num_args=2 num_outputs=1 num_out_data=1 in_state_locs=() in_data_locs=(0,) remain_locs=()",
        "tanh",
    )
    yield over(
        "_while_loop",
        loop + "num_args=3 max_iterations=3 func_input_locs=(0,) func_var_locs=()",
        *("exp", "tanh"),
    )
    yield over(
        "_cond",
        "num_args=4 num_outputs=1 cond_input_locs=(0,) then_input_locs=(0,) else_input_locs=(0,)",
        *("exp", "tanh", "relu"),
    )


def params():
    def record(version, shape, dtype, size):
        extents = struct.pack(f"<i{len(shape)}{'q' if version else 'I'}", len(shape), *shape)
        start = struct.pack("<I", 0xF993FAC7 + version) if version else b""
        storage = bytes(4 if version > 1 else 0)
        values = bytes(size * math.prod(shape))
        return start + storage + extents + struct.pack("<iii", 1, 0, dtype) + values

    for version in range(4):
        records = [record(version, (2, 3), 0, 4), record(version, (2,), 7, 1)]
        names = struct.pack("<QQ5sQ5s", 2, 5, b"arg:w", 5, b"aux:m")
        yield struct.pack("<QQQ", 0x112, 0, 2) + b"".join(records) + names
        yield records[0]

    def longs(*numbers):
        return struct.pack(f"<{len(numbers)}q", *numbers)

    def shape(*extents):
        return struct.pack("<i", len(extents)) + longs(*extents)

    place, index = struct.pack("<iii", 1, 0, 0), struct.pack("<i", 6)
    row_sparse, csr = (struct.pack("<Ii", 0xF993FAC9, storage) for storage in (1, 2))
    yield row_sparse + shape(1, 2) + shape(3, 2) + place + index + shape(1) + bytes(8) + longs(2)
    lists = index + shape(3) + index + shape(1) + bytes(4) + longs(0, 0, 1, 1)
    yield csr + shape(1) + shape(2, 2) + place + lists


def safetensors():
    first = {"dtype": "F32", "shape": [2, 1], "data_offsets": [0, 8]}
    second = {"dtype": "BOOL", "shape": [], "data_offsets": [8, 9]}
    yield parts(json.dumps({"__metadata__": {"format": "pt"}, "w": first, "b": second}), bytes(9))


def onnx():
    """They are written where the onnx package is."""
    with tempfile.TemporaryDirectory() as folder:
        script = ROOT / "tests/interchange/fuzz_seeds.py"
        environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
        subprocess.run(
            [ROOT / ".deps/onnx/bin/python", script], cwd=folder, env=environment, check=True
        )
        yield from (path.read_bytes() for path in sorted(Path(folder).glob("*.onnx")))


def checkpoint():
    state = Path(f"{FIXTURE}-0000.state").read_bytes()
    weights = Path(f"{FIXTURE}-0000.params").read_bytes()
    end = 16 + struct.unpack_from("<I", state, 12)[0]
    arrays = state[end:-4]
    yield parts(state[:end], arrays, weights)
    yield parts(state[16:end], arrays, weights)
    other = json.loads(state[16:end])
    other["random"]["devices"] = [{"device": 0, "seed": 1, "stream": 2}]
    other["iterator"].update(phase="rolled_over", borrowed=2)
    other["fit"]["validation_iterator"] = other["iterator"]
    other["fit"]["best"] = {"epoch": 0, "value": "0.5", "parameters": {"arg:fc1_bias": 8}}
    other["arrays"].append(other["arrays"][0])
    other["updaters"][0].update(optimizer="adam", options={}, coefficients=[])
    yield parts(json.dumps(other), arrays + bytes(64), weights)


def recordio():
    images = [encode(picture(9, 8), "JPEG"), encode(picture(4, 5)[..., 0])]
    boxes = [[2, 5, 0, 0.1, 0.1, 0.8, 0.9]] * 2
    common = "data_shape=(3,4,4) batch_size=2 "
    for kind, labels, options in [
        ("classification", None, ""),
        ("classification", [[1, 2]] * 2, "label_width=2 skip_damaged=1 shuffle=1 resize=5"),
        ("classification", None, "rand_crop=1 max_rotate_angle=9 random_h=9 pad=1 mean_r=1"),
        ("classification", None, "random_resized_crop=1 max_aspect_ratio=1.5 brightness=0.5"),
        ("detection", boxes, "rand_crop_prob=1 min_crop_scales=(0.5,) rand_pad_prob=1"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "images.rec")
            write_records(path, images, labels)
            records, index = path.read_bytes(), path.with_suffix(".idx").read_bytes()
        head = f"{kind}\n{lines(common + options)}"
        yield parts(head, records)
        yield parts(head, records, index, "100\t1\t2\ta.jpg\n101\t0\t3\tb.png\n")
    pieces = (MAGIC + struct.pack("<I", flag << 29 | 4) + b"text" for flag in (1, 2, 3))
    yield parts(f"\n{lines(common)}\nskip_damaged=1", b"".join(pieces))


def idx():
    images = struct.pack(">4I", 2051, 3, 2, 2) + bytes(range(12))
    labels = struct.pack(">2I", 2049, 3) + bytes(range(3))
    yield parts("batch_size=2", images, labels)
    yield parts(lines("batch_size=1 flat=1 num_parts=2 part_index=1"), images)
    packed = (gzip.compress(contents, mtime=0) for contents in (images, labels))
    yield parts(lines("batch_size=2 last_batch_handle=roll_over"), *packed)


def csv():
    trees = '\ufeffTrees\r\nid;girth;soil;kind\r\n1;"1 234,5";clay;oak\r\n2;NA;"sa\nnd";pine\r\n'
    for options, *files in [
        ("data_shape=(2,) label_shape=(1,)", "1,2\n3,4e1\n-5,nan\n", "0\n1\n0\n"),
        ("data_shape=(1,2) dtype=int64 round_batch=0 shuffle=1", "1\t2\n3\t4\n\n5\t6"),
        ("data_shape=() label_column=kind classes=auto fill_value=0 ignore_columns=id", trees),
        ("data_shape=() columns=[2,'soil'] categories={'soil':['clay']} fill_value=1", trees),
        ("data_shape=() holdout=0.5 label_column=-1", "# note\na|b\n12%|$5\n(5)|5-\n1'234|5 €\n"),
        ("data_shape=() header_lines=1 decimal_mark=comma num_parts=2", "x\n1,5\n1.234,5\n"),
    ]:
        yield parts(lines(f"batch_size=2 {options}"), *files)


def libsvm():
    rows = "\ufeff1 qid:2 0:1.5 3:-2e1 # note\r\n\n-1\t2:7\n0\n"
    yield parts(lines("batch_size=2 data_shape=(4,) shuffle=1 round_batch=0"), rows)
    yield parts(lines("batch_size=2 data_shape=(4,) label_shape=(4,) num_parts=2"), rows, rows)


def attributes():
    for op, _, words in sample_rows():
        if words.strip():
            yield f"operator {op}\n{lines(words)}"
    for kind, name, words in [
        ("optimizer", "sgd", "momentum=0.9 lr_scheduler=multifactor step=(1,2) factor=0.5"),
        ("optimizer", "adam", "lr_scheduler=cosine max_update=9 warmup_steps=1 clip_gradient=1"),
        ("optimizer", "lamb", "lr_scheduler=factor step=1 wd=0.1"),
        ("initializer", "xavier", "rnd_type=gaussian magnitude=2"),
        ("initializer", "orthogonal", "scale=1"),
        ("initializer", "constant", "value=1"),
        ("metric", "top_k_accuracy", "top_k=2"),
        ("metric", "perplexity", "ignore_label=0 axis=-1"),
        ("layer", "Dense", 'units=2 weight_initializer=["normal",{"sigma":1}]'),
        ("layer", "Conv2D", "channels=2 kernel_size=(3,3) strides=1 groups=2"),
        ("layer", "MaxPool2D", "pool_size=2 padding=1"),
        ("layer", "BatchNorm", "axis=1"),
        ("layer", "LSTM", "hidden_size=2 num_layers=2 layout=NTC"),
        ("layer", "HuberLoss", "rho=1 batch_axis=0"),
    ]:
        yield f"{kind} {name}\n{lines(words)}"


def words_in(*patterns):
    """The names, keys and choices in the sources: their string literals of one word."""
    paths = [path for pattern in patterns for path in ROOT.glob(f"core/{pattern}")]
    return {word for path in paths for word in re.findall(r'"([\w-]{2,30})"', path.read_text())}


SOURCES = {
    symbol: ["formats/symbol*", "ops/*/*.cc"],
    params: [],
    safetensors: ["formats/safetensors.cc"],
    onnx: ["ops/onnx/*.cc"],
    checkpoint: ["train/state_file.cc", "train/optimizer.cc", "train/schedule.cc"],
    recordio: ["io/image*.cc", "io/detection*.cc"],
    idx: ["io/mnist*.cc"],
    csv: ["io/csv*.cc"],
    libsvm: ["io/libsvm*.cc"],
    attributes: ["ops/*/*.cc", "train/**/*.cc"],
}

if __name__ == "__main__":
    for target, sources in SOURCES.items():
        folder = Path(sys.argv[1], target.__name__)
        (folder / "seeds").mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(target()):
            (folder / "seeds" / str(number)).write_bytes(parts(seed))
        words = sorted(words_in(*sources) | {*NUMBERS.split(), *DTYPES, PART.decode()})
        (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in words))
