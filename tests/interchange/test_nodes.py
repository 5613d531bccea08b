"""Each of onnx's node tests passes, is refused, or differs for a reason that is stated here."""

import dataclasses
import re
from pathlib import Path

import pytest
from node_cases import all_cases, check, is_numeric

pytestmark = pytest.mark.usefixtures("in_folder", "numpy_shapes")

# These expect the very numbers that NumPy's generator draws.
RANDOM = r"bernoulli.*|training_dropout(_default)?(_mask)?"
# These ask for more relative precision near 0 than the formula has in their dtype. They count as
# failures, but must be within this absolute error.
ROUNDED = {
    r"geglu.*|dft_inverse(_opset19)?|logsoftmax_small_log_probability_(float32|float64).*": 1e-6,
    r"sce_small_loss_float64.*": 1e-15,
    r"logsoftmax_small_log_probability_b?float16.*|attention_4d_causal_fp16_expanded": 1e-3,
}
# Its windows count what lies beyond the padding. ONNX Runtime agrees with Moxie.
DISPUTED = "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
REFUSAL = r"NotImplementedError: .*(not implemented|expected one of)|expected 1 to 3 entries"


def outcome(case, library):
    try:
        check(case, library, Path("case.onnx"))
        return "passes"
    except RuntimeError as error:
        return "is refused" if re.search(REFUSAL, str(error)) else str(error)
    except AssertionError as error:
        name = case.name.removeprefix("test_")
        for pattern, atol in ROUNDED.items():
            if re.fullmatch(pattern, name):
                check(dataclasses.replace(case, atol=atol), library, Path("case.onnx"))
                return "differs"
        return "differs" if re.fullmatch(f"{RANDOM}|{DISPUTED}", name) else str(error)


def test_four_in_five_pass_and_none_misleads(library):
    outcomes = {case.name: outcome(case, library) for case in all_cases() if is_numeric(case)}
    counts = {x: list(outcomes.values()).count(x) for x in ("passes", "is refused", "differs")}
    print(counts)
    assert {name: text for name, text in outcomes.items() if text not in counts} == {}
    assert counts["passes"] >= 0.8 * len(outcomes) > 1500


def test_values_that_are_no_numbers_are_refused(library):
    cases = [case for case in all_cases() if not is_numeric(case)]
    assert {outcome(case, library) for case in cases} == {"is refused"}
