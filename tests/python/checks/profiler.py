"""MXNet's profiler, through its Python package. Prints the library that it ran on."""

import json
import tempfile
from pathlib import Path

import mxnet as mx
import pytest
from mxnet import nd, profiler

scratch = tempfile.TemporaryDirectory()
path = Path(scratch.name, "trace.json")
AWKWARD = 'a "name"\\ with\nbreaks'


def events(phase):
    return [x for x in json.loads(path.read_text())["traceEvents"] if x["ph"] == phase]


def statistics(**options):
    return json.loads(profiler.dumps(format="json", **options))


layer = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=8, name="layer")
executor = layer.simple_bind(mx.cpu(), data=(4, 16))
x = nd.ones((500, 500))
domain = profiler.Domain("mine")

profiler.set_config(profile_all=True, aggregate_stats=True, filename=str(path))
nd.exp(x)
profiler.set_state("run")
task = domain.new_task(AWKWARD)
task.start()
kept = [nd.tanh(x) for _ in range(3)]
executor.forward()
task.stop()
profiler.pause()
nd.sqrt(x)
profiler.resume()
nd.negative(x[0])
counter = domain.new_counter("count", 3)
counter += 2
domain.new_marker("here").mark("global")
profiler.set_state("stop")
nd.log(x)

spans = events("X")
assert [x["name"] for x in spans if x["cat"] == "operator"] == ["tanh"] * 3 + ["negative"]
(outer,) = (x for x in spans if x["name"] == AWKWARD)
inner = [x for x in spans if x["name"] in ("tanh", "layer")]
assert {x["cat"] for x in inner} == {"operator", "kernel"}
assert all(0 <= x["ts"] - outer["ts"] <= outer["dur"] - x["dur"] for x in inner)
assert [x["args"]["value"] for x in events("C") if x["name"] == "count"] == [3, 5]
assert [(x["name"], x["s"]) for x in events("i")] == [("here", "g")]

found = statistics(sort_by="count")
tanh = found["Time"]["operator"]["tanh"]
assert list(found["Time"]["operator"]) == ["tanh", "negative"]
assert list(statistics(sort_by="count", ascending=True)["Time"]["operator"]) == ["negative", "tanh"]
assert tanh["Count"] == 3
assert tanh["Total"] == pytest.approx(sum(x["dur"] for x in spans if x["name"] == "tanh") / 1000)
memory = found["Memory"]["After each operator"]["tanh"]
assert 2000 <= memory["Max"] - memory["Min"] < 2600  # Two more results of 1,000 kB each.
assert any(line.split()[:2] == ["tanh", "3"] for line in profiler.dumps(reset=True).splitlines())
assert statistics()["Time"] == {}

profiler.dump()
profiler.set_config(filename=str(path), profile_imperative=False, continuous_dump=False)
profiler.set_state("run")
nd.exp(x)
executor.forward()
profiler.set_state("stop")
assert events("X") == spans
profiler.dump()
assert {x["cat"] for x in events("X")} == {"kernel"}

for message, wrong in {
    "did you mean 'filename'": lambda: profiler.set_config(file_name="x"),
    "no servers": lambda: profiler.set_state("run", "server"),
    "has not been started": domain.new_frame("frame").stop,
    "no/such": lambda: (profiler.set_config(filename=f"{path}/no/such"), profiler.dump()),
}.items():
    with pytest.raises(mx.MXNetError, match=message):
        wrong()
print(mx.base._LIB._name)
