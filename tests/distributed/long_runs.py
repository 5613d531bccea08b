"""Workers that can reach each other only through a network. Part of `make test-long`."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, jobs, networks

MOXIE = BUILD / "bin/moxie"
ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--mount"]
# Inside those namespaces, which end with the job: two more, and a cable between them.
NETWORK = """
mount -t tmpfs tmpfs /run
ip link set lo up
ip netns add left
ip netns add right
ip link add cable netns left type veth peer name cable netns right
ip -n left address add 10.0.0.1/24 dev cable
ip -n right address add 10.0.0.2/24 dev cable
for side in left right; do ip -n $side link set cable up; ip -n $side link set lo up; done
for side in left right; do
  timeout 10 bash -c "until ip -n $side link show cable | grep -q 'state UP'; do sleep 0.1; done"
done
"""
JOB = """
"$0" -launcher fork -hosts left,right -localhost 127.0.0.1 \
  -n 1 ip netns exec left "$@" : -n 1 ip netns exec right "$@"
ip netns exec left cat /sys/class/net/cable/statistics/tx_bytes
"""


def test_across_network_namespaces(table):
    environment = (
        os.environ | jobs.ENVIRONMENT | {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "cable"}
    )
    environment["PATH"] += ":/usr/sbin:/sbin"
    trial = subprocess.run(
        [*ISOLATED, "bash", "-ec", NETWORK], env=environment, capture_output=True, text=True
    )
    if trial.returncode != 0:
        pytest.skip(f"this system makes no network namespaces: {trial.stderr.strip()}")

    command = [MOXIE, *table, "--epochs", "3"]
    jobs.run(1, *command, "--batch-size", 32, "-o", "one")
    command += ["--batch-size", "16", "--kvstore", "dist_sync", "-o", "two"]
    output = subprocess.check_output(
        [*ISOLATED, "bash", "-ec", NETWORK + JOB, jobs.MPIEXEC, *command], env=environment
    )
    one, two = (networks.load_parameters(Path(f"{stem}-0003.params")) for stem in ("one", "two"))
    for name, value in one.items():
        np.testing.assert_allclose(two[name], value, rtol=0, atol=1e-5, err_msg=name)
    steps = 3 * 6
    assert int(output.split()[-1]) > steps * sum(value.nbytes for value in one.values()) / 2
