"""Moxie against the fastest peer of each case, as a table and as a chart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from statistics import geometric_mean, median

from benchmarks.contestant import Contestant
from benchmarks.plan import CASES, ENGINES, PEERS, Case


@dataclass(frozen=True)
class Standing:
    case: Case
    moxie: Contestant
    peers: Mapping[str, Contestant]  # Each with its fastest settings.

    def lead_over(self, peer: str) -> float:
        return median(self.peers[peer].times) / median(self.moxie.times)

    @property
    def lead(self) -> float:
        return min(map(self.lead_over, self.peers))


def standings_of(results: Mapping[str, Sequence[Contestant]]) -> list[Standing]:
    standings = []
    for name, contestants in results.items():
        slowest_first = sorted(contestants, key=lambda each: -median(each.times))
        fastest = {each.engine: each for each in slowest_first}
        peers = {peer: fastest[peer] for peer in PEERS if peer in fastest}
        if peers and "moxie" in fastest:
            standings.append(Standing(CASES[name], fastest["moxie"], peers))
    return standings


def table(standings: Sequence[Standing], trains: bool, ceiling: float | None) -> str:
    rows = [each for each in standings if each.case.trains == trains]
    peers = [peer for peer in PEERS if any(peer in each.peers for each in rows)]
    if not rows:
        return ""
    rival = "pytorch" if trains else "onnxruntime"
    titles = ["Network", "ms", "Of the ceiling", *(ENGINES[peer].title for peer in peers)]
    titles += ["Fastest peer", "Peak MiB", f"{ENGINES[rival].title}'s"]
    lines = [f"### {'Training' if trains else 'Inference'}", ""]
    lines += [f"| {' | '.join(titles)} |", "|---" + "|--:" * (len(titles) - 1) + "|"]
    for each in rows:
        seconds = median(each.moxie.times)
        cells = [
            each.case.title,
            f"{1e3 * seconds:,.{0 if seconds > 0.1 else 1 if seconds > 0.002 else 4}f}",
            f"{each.moxie.flops / seconds / ceiling:.0%}" if ceiling else "",
            *(f"{each.lead_over(peer):.2f}x" if peer in each.peers else "" for peer in peers),
            f"**{each.lead:.2f}x**",
            f"{each.moxie.peak_mib:,.0f}",
            f"{each.peers[rival].peak_mib:,.0f}" if rival in each.peers else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    mean = geometric_mean(each.lead for each in rows)
    lines.append(f"| Geometric mean {'| ' * (2 + len(peers))}| **{mean:.2f}x** | | |")
    return "\n".join(lines)


def chart(standings: Sequence[Standing]) -> str:
    """SVG, with a bar for each case."""
    left, unit, pitch = 330, 340 / max(1, *(each.lead for each in standings)), 24
    height = pitch * (len(standings) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="17">Moxie\'s speed, where the fastest peer\'s is 1</text>',
    ]
    for row, each in enumerate(standings, 1):
        y, width = row * pitch + 6, each.lead * unit
        colour = "#d9822b" if each.case.trains else "#2b6cb0"
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(each.case.title)}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="17" fill="{colour}"/>',
            f'<text x="{left + width + 6:.0f}" y="{y + 13}">{each.lead:.2f}</text>',
        ]
    parts.append(f'<path d="M{left + unit:.0f} {pitch}V{height - 12}" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])
