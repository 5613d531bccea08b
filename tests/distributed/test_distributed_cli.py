"""`moxie train --kvstore`."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, jobs, networks
from harness.packages import guide_blocks, output_of

MOXIE = BUILD / "bin/moxie"


def history(prefix):
    return np.loadtxt(f"{prefix}-history.csv", delimiter=",", skiprows=1)


def children_of(process):
    return Path(f"/proc/{process}/task/{process}/children").read_text().split()


@pytest.mark.parametrize("workers", [2, 4])
def test_workers_end_where_one_process_does(table, workers):
    jobs.run(1, MOXIE, *table, "--epochs", 3, "--batch-size", 32, "-o", "one")
    options = ["--batch-size", 32 // workers, "--kvstore", "dist_sync", "-o", "many"]
    assert jobs.run(workers, MOXIE, *table, "--epochs", 3, *options).count("epoch 3/3") == 1
    many = networks.load_parameters(Path("many-0003.params"))
    for name, value in networks.load_parameters(Path("one-0003.params")).items():
        np.testing.assert_allclose(many[name], value, rtol=0, atol=1e-5, err_msg=name)
    np.testing.assert_allclose(history("many"), history("one"), rtol=0, atol=1e-5)
    assert len(list(Path().glob("many-*.state*"))) == workers


def test_relaunching_after_a_kill_gives_the_same_weights(table):
    command = [MOXIE, *table, "--epochs", 40, "--batch-size", 4, "--kvstore", "dist_sync"]
    command += ["--compression", "2bit", "--threshold", 0.1]
    jobs.run(2, *command, "-o", "whole")

    job = jobs.start(2, *command, "-o", "killed")
    (proxy,) = next(children_of(job.pid) for line in job.stdout if "epoch 2/" in line)
    environments = {pid: Path(f"/proc/{pid}/environ").read_text() for pid in children_of(proxy)}
    (second,) = (pid for pid, text in environments.items() if "PMI_RANK=1\0" in text)
    os.kill(int(second), signal.SIGKILL)
    assert "signal 9" in job.communicate()[0]
    assert not Path("killed-0040.params").exists()
    # As if the kill had come between the two files of a save.
    Path("killed-0040.params").write_bytes(Path("whole-0001.params").read_bytes())

    assert "epoch 2/" not in jobs.run(2, *command, "-o", "killed", "--resume")
    assert Path("killed-0040.params").read_bytes() == Path("whole-0040.params").read_bytes()


@pytest.mark.parametrize("options", [["dist_async"], ["dist_sync", "--compression", "bf16"]])
def test_other_stores_learn_and_resume(table, options):
    command = [MOXIE, *table, "--kvstore", *options, "-o", "net"]
    jobs.run(2, *command, "--epochs", 2)
    jobs.run(2, *command, "--epochs", 4, "--resume")
    assert history("net").shape[0] == 4
    assert history("net")[-1, 2] > 0.8


def test_a_forgotten_store_is_refused(table):
    assert "add --kvstore dist_sync" in jobs.run(2, MOXIE, *table, "-o", "net", fails=True)


def test_the_guides_first_example(table):
    Path("build").symlink_to(BUILD)
    assert "2 workers" in output_of("bash", "-ec", guide_blocks("distributed.md", "sh")[0])
