"""Draws an operator's cases, runs them on both libraries, and collects what differs."""

import math
import os
from collections import Counter
from collections.abc import Sequence

from operators import scope
from operators.case import Case, Generator, Variation
from operators.compare import differences, reference_results
from operators.library import CrashError, Library
from operators.results import Refusal, Results

COUNT = int(os.environ.get("MOXIE_PARITY_CASES", "16"))
SEED = int(os.environ.get("MOXIE_PARITY_SEED", "0"))
MOST_DRAWS = 200  # To find a second value of every attribute.
MOST_PROBLEMS = 6


class Comparison:
    """Of one operator."""

    def __init__(self, generators: Sequence[Generator], mxnet: Library, moxie: Library) -> None:
        self.generators, self.mxnet, self.moxie = generators, mxnet, moxie
        self.operator = generators[0].operator
        self.problems: list[str] = []
        self.counts: Counter[str] = Counter()
        self.refusals: list[str] = []
        self.attributes = mxnet.catalog[self.operator].attributes()
        self.seen: dict[str, set[str]] = {
            key: set()
            for key, kind in self.attributes.items()
            if len(scope.choices(kind)) != 1 and not any(key in x.fixed for x in generators)
        }

    def run(self) -> list[str]:
        catalogs = self.mxnet.catalog, self.moxie.catalog
        if not scope.is_implemented(self.operator, self.moxie.catalog):
            return ["Moxie does not have it"]
        for generator in self.generators:
            for index in range(math.ceil(COUNT * generator.weight)):
                self.check(generator, index, generator.draw(SEED, index))
        self.vary_the_rest()
        if not self.problems:
            self.check_coverage()
        self.problems += scope.alias_differences(self.operator, *catalogs)
        if not any(generator.misdescribed for generator in self.generators):
            self.problems += scope.argument_differences(*(x[self.operator] for x in catalogs))
        return self.problems

    def values_of(self, case: Case) -> dict[str, str]:
        texts = case.texts()
        if count_key := self.mxnet.catalog[self.operator].count_key:
            texts.setdefault(count_key, str(len(case.inputs)))
        defaults = {key: scope.default_of(self.attributes[key]) for key in self.seen}
        return {key: scope.normal_form(texts.get(key, defaults[key])) for key in self.seen}

    def unvaried(self) -> list[str]:
        return [key for key, values in self.seen.items() if len(values) < 2]

    def vary_the_rest(self) -> None:
        for generator in self.generators:
            first = math.ceil(COUNT * generator.weight)
            for index in range(first, first + MOST_DRAWS):
                if self.problems or not self.unvaried():
                    return
                case = generator.draw(SEED, index)
                values = self.values_of(case)
                if any(values[key] not in self.seen[key] for key in self.unvaried()):
                    self.check(generator, index, case)

    def check_coverage(self) -> None:
        """A generator whose cases MXNet refuses would otherwise pass."""
        refusals = "\n  ".join(self.refusals[:3])
        for kind in ("output", "gradient"):
            if 2 * self.counts[f"{kind} compared"] < self.counts[f"{kind} wanted"]:
                self.problems.append(f"MXNet gives no {kind} for most cases:\n  {refusals}")
        if not self.counts["output compared"]:
            self.problems.append("no output was compared")
        if self.unvaried():
            self.problems.append(f"the cases do not vary {self.unvaried()}")

    def check(self, generator: Generator, index: int, case: Case) -> None:
        if len(self.problems) >= MOST_PROBLEMS:
            return
        variation = Variation(index % len(Variation))
        title = f"{generator.function.__name__} #{index} ({variation.name.lower()}): {case}"
        self.mxnet.send(self.operator, case, Variation.PLAIN, kernels=not case.reference)
        self.moxie.send(self.operator, case, variation, kernels=True)
        answers, found = [], []
        for library in (self.mxnet, self.moxie):
            try:
                answers.append(library.receive())
            except CrashError as crash:
                found.append(str(crash))
        if not found:
            theirs, ours = answers
            if case.reference:
                theirs |= reference_results(case, ours)
            found = list(dict.fromkeys(differences(case, variation, theirs, ours)))
            self.count(title, case, theirs)
        if found:
            self.problems.append("\n  ".join([title, *found[:4]]))

    def count(self, title: str, case: Case, theirs: Results) -> None:
        if case.fails:
            return
        compared = [
            x for x in theirs if not isinstance(theirs[x], Refusal) and not case.excludes(x)
        ]
        if "eager input 0" in compared and "eager output 0" not in theirs:
            compared.append("eager output 0")  # The operator only changes its inputs.
        wanted = {
            "output": True,
            "gradient": any(not case.excludes(f"gradient {i}") for i in case.differentiated()),
        }
        for kind in (kind for kind in wanted if wanted[kind]):
            self.counts[f"{kind} wanted"] += 1
            if any(f" {kind} " in name for name in compared):
                self.counts[f"{kind} compared"] += 1
            else:
                messages = [x.message for x in theirs.values() if isinstance(x, Refusal)]
                self.refusals.append(f"{title}: {messages[-1:]}")
        if any(" output " in name for name in compared):
            for key, value in self.values_of(case).items():
                self.seen[key].add(value)
