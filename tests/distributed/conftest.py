import numpy as np
import pytest

from harness import MOXIE_LIBRARY


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    if not MOXIE_LIBRARY.with_name("libmoxie_mpi.so").exists():
        pytest.skip("the MPI plugin is not built")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(in_empty_folder):
    """The arguments of `moxie train` for 203 rows, which fill no last batch, in three classes."""
    rng = np.random.default_rng(0)
    labels = np.arange(203) % 3
    rows = np.column_stack([rng.normal(size=(3, 6))[labels] + rng.normal(size=(203, 6)), labels])
    np.savetxt("rows.csv", rows, "%.6g", ",", header="a,b,c,d,e,f,kind", comments="")
    return ["train", "mlp", "--data", "rows.csv", "--label", "kind", "--optimizer", "sgd"]
