"""The results, as Markdown."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.contestant import Contestant
from benchmarks.plan import CORES, ENGINES


def heading(rounds: int) -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{models[0] if models else platform.machine()}, {CORES} cores, "
        f"fp32 unless stated. Medians of {rounds} interleaved rounds; the middle half of the "
        "rounds is in brackets. Memory is the process's resident set."
    )


def table(
    title: str,
    contestants: Sequence[Contestant],
    count: int,
    call: str = "batch",
    unit: str = "Images",
) -> str:
    """Each timed call handles `count` units."""
    ours = [np.median(each.times) for each in contestants if each.engine.startswith("moxie")]
    moxie = ours[0] if ours else None
    lines = [
        f"### {title}",
        "",
        f"| Engine | Settings | ms per {call} | {unit}/s | Moxie's speed | Peak MiB "
        "| MiB after imports |",
        "|---|---|--:|--:|--:|--:|--:|",
    ]
    for each in contestants:
        low, median, high = np.percentile(each.times, [25, 50, 75])
        places = 2 if median > 1e-4 else 4
        cells = [
            f"{ENGINES[each.engine].title} {each.version}",
            each.settings,
            f"{1e3 * median:.{places}f} ({1e3 * low:.{places}f} to {1e3 * high:.{places}f})",
            f"{count / median:,.1f}",
            f"{median / moxie:.2f}x" if moxie else "",
            f"{each.peak_mib:,.0f}",
            f"{each.imports_mib:,.0f}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
