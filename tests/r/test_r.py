import re
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from PIL import Image
from r_support import EXAMPLES, RSCRIPT, install_elsewhere, last_number

from cli.cli_support import moxie, stripes
from harness import ROOT, networks
from harness.arrays import assert_close, write_idx
from harness.mxnet_module import MXNetModule
from harness.packages import guide_blocks, output_of

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install_elsewhere(tmp_path_factory.mktemp("installed"))


def run(code, rscript=RSCRIPT):
    Path("script.R").write_text(f"library(moxie)\n{code}")
    return output_of(*rscript, "script.R")


def write_mnist():
    for stem, count in [("train", 300), ("t10k", 100)]:
        images, labels = stripes(count, seed=count)
        write_idx(Path(f"{stem}-images-idx3-ubyte.gz"), images)
        write_idx(Path(f"{stem}-labels-idx1-ubyte.gz"), labels)


def write_photos():
    """Returns the lines of their list."""
    lines = []
    for index, (image, label) in enumerate(zip(*stripes(40, seed=1), strict=True)):
        path = Path(f"photos/{label % 2}/{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.reshape(28, 28).astype(np.uint8)).save(path)
        lines.append(f"{index}\t{label}\t{path}\n")
    return lines


def test_an_installed_package_trains_lenet_and_fine_tunes_it(installed):
    write_mnist()
    images, labels = stripes(300, seed=2)
    np.savetxt("train.csv", np.c_[labels, images.reshape(300, -1)], "%d", ",")
    Path("train.csv").write_text(",".join(["a"] * 785) + "\n" + Path("train.csv").read_text())
    assert last_number(output_of(*installed, EXAMPLES / "lenet.R", ".", "lenet", 3)) > 0.95
    write_photos()
    tuning = [EXAMPLES / "fine_tune.R", "lenet", 3, "features", "photos", 1, 28]
    assert last_number(output_of(*installed, *tuning)) > 0.95


def test_an_installed_package_fits_tables(installed):
    report = output_of(*installed, EXAMPLES / "tables.R")
    assert [last_number(line) > 0.9 for line in report.splitlines()] == [True, True], report


def test_an_installed_package_runs_a_published_model(installed):
    prefix = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
    if not prefix.parent.is_dir():
        pytest.skip("needs ../shared/models")
    faces = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)
    networks.save_parameters(Path("in.params"), {"x": faces})
    code = f"""y <- predict(mx.model.load("{prefix}", 0), as.array(mx.nd.load("in.params")$x))
               mx.nd.save(list(y = mx.nd.array(y)), "out.params")"""
    run(code, installed)
    found = networks.load_parameters(Path("out.params"))["y"]
    assert_close("The output", found, MXNetModule(prefix, faces.shape).predict(faces), 1e-4)


def test_r_and_the_cli_end_with_identical_weights():
    write_mnist()
    settings = ["--epochs", 2, "--batch-size", 32, "--holdout", 0, "--seed", 7]
    moxie("train", "lenet", "--data", ".", *settings, "-o", "cli")
    output_of(*RSCRIPT, Path(__file__).with_name("same_as_cli.R"))
    cli, r = (networks.load_parameters(Path(f"{name}-0002.params")) for name in ("cli", "r"))
    assert len(cli) == 8
    np.testing.assert_equal(r, cli)


def test_classify():
    Image.new("RGB", (20, 10), (250, 120, 10)).save("photo.png")
    mx.sym.mean(mx.sym.var("data"), axis=(2, 3)).save("net-symbol.json")
    mx.nd.save("net-0000.params", {})
    mx.nd.save("mean.nd", {"mean_img": mx.nd.array([200, 20, 0]).reshape(3, 1, 1).tile((1, 4, 6))})
    Path("synset.txt").write_text("red\ngreen\nblue\n")
    words = ["net", 0, "synset.txt", "mean.nd", "photo.png"]
    assert output_of(*RSCRIPT, EXAMPLES / "classify.R", *words).split() == ["green", "100"]


def test_custom():
    report = output_of(*RSCRIPT, EXAMPLES / "custom.R")
    assert report.startswith("weights 3 -1 \n") and last_number(report) < 100


def test_series():
    assert last_number(output_of(*RSCRIPT, EXAMPLES / "series.R")) < 0.1


def test_im2rec_packs_what_an_iterator_reads_and_spares_the_list():
    lines = "".join(write_photos())
    Path("train.lst").write_text(lines)
    code = """im2rec("train.lst", ".", "train.rec", new_size = 14L, encoding = ".png")
              iter <- mx.io.ImageRecordIter(
                path.imgrec = "train.rec", data.shape = c(14, 14, 3), batch.size = 8)
              cat(mx.io.extract(iter, "label"))"""
    assert run(code).split() == [line.split()[1] for line in lines.splitlines()]
    assert Path("train.lst").read_text() == lines
    assert sorted(path.suffix for path in Path().glob("*.*")) == [".R", ".idx", ".lst", ".rec"]


def test_the_guide_and_its_saved_model_in_a_new_process():
    code = "".join(guide_blocks("r.md", "r"))
    check = 'saveRDS(predict(readRDS("iris.rds"), iris, type = "prob"), "expected.rds")'
    assert run(code + check).splitlines() == re.findall("^#> (.*)", code, re.M)
    # Reading the model loads the package.
    same = 'cat(identical(predict(readRDS("iris.rds"), iris, "prob"), readRDS("expected.rds")))'
    assert output_of(*RSCRIPT, "-e", same) == "TRUE"
