"""Times Moxie and its peers, each in its own process, and prints the results as Markdown."""

import argparse
from pathlib import Path

from benchmarks import (
    factorization,
    inference_and_training,
    input_pipeline,
    languages,
    overheads,
    published,
    report,
    scaling,
)
from benchmarks.plan import CASES, ENGINES, INPUT_CASES, PUBLISHED_CASES
from benchmarks.standings import chart, standings_of, table


def main() -> None:
    parser = argparse.ArgumentParser("make bench BENCH_FLAGS=", description=__doc__)
    cases = ["overheads", *CASES, *PUBLISHED_CASES, *INPUT_CASES]
    cases += ["languages", "scaling", "factorization"]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--rounds", type=int, default=15, help="default: %(default)s")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the standings")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(report.heading(options.rounds), flush=True)
    results, ceiling = {}, None
    for name in options.cases:
        if name == "overheads":
            text, ceiling = overheads.measure(options.rounds)
        elif name == "languages":
            text = languages.measure(options.rounds)
        elif name == "scaling":
            text = scaling.measure(options.rounds)
        elif name == "factorization":
            text = factorization.measure(options.rounds)
        elif name in PUBLISHED_CASES:
            text = published.measure(name, options.engines, options.rounds)
        elif name in INPUT_CASES:
            text = input_pipeline.measure(name, options.engines, options.rounds)
        else:
            results[name] = inference_and_training.measure(name, options.engines, options.rounds)
            text = report.table(CASES[name].title, results[name], CASES[name].shape[0])
        print(f"\n{text}", flush=True)

    if standings := standings_of(results):
        for trains in (False, True):
            print(f"\n{table(standings, trains, ceiling)}")
        if options.chart:
            options.chart.write_text(chart(standings))


if __name__ == "__main__":
    main()
