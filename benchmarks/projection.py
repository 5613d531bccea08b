"""Projects the efficiency of synchronous training from what the case `scaling` has measured.

docs/distributed.md explains the formula. It needs only Python's standard library.
"""

import argparse
import json
import math
from pathlib import Path

MEASUREMENTS = Path(__file__).resolve().parents[1] / "build/scaling.json"
WORKERS = [2, 4, 16, 64, 256]
# Assumed: bytes per second, and seconds for a message.
NETWORKS = {
    "1 Gbit/s, 100 µs": (1e9 / 8, 100e-6),
    "10 Gbit/s, 50 µs": (10e9 / 8, 50e-6),
    "100 Gbit/s, 5 µs": (100e9 / 8, 5e-6),
}
BACKWARD_SHARE = 2 / 3


def bucket_count(size: float) -> int:
    """As plan_buckets in core/kvstore/collectives.cc would divide many small gradients."""
    return math.ceil(size / min(max(size / 4, 2**18), 2**24))


def efficiency(
    workers: int, seconds: float, deviation: float, size: float, bandwidth: float, latency: float
) -> float:
    buckets, hops = bucket_count(size), math.ceil(math.log2(workers))
    sums = 2 * (workers - 1) / workers * size / bandwidth + 3 * buckets * hops * latency
    hidden = min(sums, BACKWARD_SHARE * seconds) * (buckets - 1) / buckets
    slowest = deviation * math.sqrt(2 * math.log(workers))
    return seconds / (seconds + slowest + 2 * hops * latency + sums - hidden)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", nargs="?", type=Path, default=MEASUREMENTS)
    path = parser.parse_args().measurements
    if not path.exists():
        parser.error(f"{path} is missing; run make bench BENCH_FLAGS='--cases scaling'")
    measured = json.loads(path.read_text())
    seconds, deviation, size = (measured[key] for key in ("seconds", "deviation", "bytes"))
    print(
        f"Projected, not measured, for {measured['title']}: C = {1e3 * seconds:.1f} ms, "
        f"d = {1e3 * deviation:.1f} ms, S = {size / 1e6:.2f} MB, K = {bucket_count(size)}.\n"
    )
    print(f"| Network | {' | '.join(f'{count} workers' for count in WORKERS)} |")
    print(f"|---|{'--:|' * len(WORKERS)}")
    for name, network in NETWORKS.items():
        shares = (efficiency(count, seconds, deviation, size, *network) for count in WORKERS)
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main()
