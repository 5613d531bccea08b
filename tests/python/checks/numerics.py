"""Linear algebra, CTC and their like, where MXNet cannot be the reference. Prints the library."""

import contextlib
import math
import sys

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from mxnet.ndarray import linalg

RANDOM = np.random.default_rng(0)


def wide(x):
    return nd.array(x, dtype="float64")


def total(outputs):
    return sum(nd.sin(y).sum() for y in (outputs if isinstance(outputs, list) else [outputs]))


def gram(a):
    return linalg.syrk(a)


def slope(function, at):
    x = wide(at)
    x.attach_grad()
    with autograd.record():
        y = total(function(x))
    y.backward()
    return x.grad.asnumpy()


@pytest.mark.parametrize(
    "function",
    [
        lambda a: linalg.potrf(gram(a)),
        lambda a: linalg.syevd(gram(a)),
        lambda a: linalg.trsm(a, a * a, transpose=True),
        lambda a: linalg.trmm(a, a * a, rightside=True),
        linalg.potri,
        linalg.gelqf,
        linalg.inverse,
        linalg.det,
        linalg.slogdet,
        nd.contrib.fft,
    ],
)
def test_first_and_second_derivatives_agree_with_differences(function):
    at = RANDOM.uniform(-0.4, 0.4, (2, 3, 3)) + np.diag([1, 1.5, -2])
    direction = RANDOM.normal(size=at.shape)
    ahead, behind = at + 1e-6 * direction, at - 1e-6 * direction
    rise = total(function(wide(ahead))) - total(function(wide(behind)))
    assert (slope(function, at) * direction).sum() == pytest.approx(rise.asscalar() / 2e-6, 1e-6)

    x = wide(at)
    x.attach_grad()
    with autograd.record():
        first = autograd.grad(total(function(x)), [x], create_graph=True)[0]
    first.backward(wide(direction))
    measured = (slope(function, ahead) - slope(function, behind)) / 2e-6
    np.testing.assert_allclose(x.grad.asnumpy(), measured, rtol=1e-5, atol=1e-6)


def test_a_failure_waits_for_the_next_wait_and_spares_later_work():
    results = [
        linalg.potrf(-nd.eye(3)) + 1,
        linalg.inverse(nd.ones((2, 2))),
        linalg.trsm(nd.zeros((2, 2)), nd.ones((2, 2))),
    ]
    for result, name in zip(results, ["potrf", "inverse", "trsm"], strict=True):
        with pytest.raises(mx.MXNetError, match=name):
            result.wait_to_read()
    verdict = mx.npx.constraint_check(mx.np.array([1, 0], dtype="bool"), "Out of range.")
    with pytest.raises(ValueError, match="Out of range"):
        verdict.wait_to_read()
    assert linalg.det(nd.eye(3) * 2).asscalar() == 8


@pytest.mark.parametrize("n", [2, 40, 150])
def test_lapack_is_silent_about_any_numbers(n, capfd):
    """Each either gives a result or an error."""
    functions = linalg.potrf, linalg.potri, linalg.gelqf, linalg.syevd, linalg.inverse, linalg.det
    for number in (np.nan, np.inf, 3e38, 1e-44, 0):
        a = nd.array(RANDOM.choice([number, -number, 1], (n, n)))
        for function in functions:
            try:
                total(function(a)).wait_to_read()
            except mx.MXNetError as error:
                assert "expected each matrix" in str(error)
    assert capfd.readouterr() == ("", "")


def test_ctc_of_a_long_sequence():
    """With even scores, the likelihood is the number of alignments over that of all paths."""
    frames, labels, classes = 4000, 300, 5
    scores = nd.zeros((frames, 1, classes))
    scores.attach_grad()
    with autograd.record():
        loss = nd.ctc_loss(scores, nd.array([np.arange(labels) % 2 + 1]))
    loss.backward()
    alignments = math.comb(frames + labels, 2 * labels)
    expected = frames * math.log(classes) - math.log(alignments)
    assert loss.asscalar() == pytest.approx(expected, 1e-6)
    assert abs(scores.grad.asnumpy().sum(2)).max() < 1e-5


def test_ctc_refuses_a_second_derivative():
    scores = nd.zeros((3, 1, 2))
    scores.attach_grad()
    with autograd.record():
        loss = nd.ctc_loss(scores, nd.ones((1, 1)))
        first = autograd.grad(loss, [scores], create_graph=True)[0]
    with pytest.raises(NotImplementedError, match="second derivative"):
        first.backward()


def test_fourier_transform_of_a_long_prime_length():
    x = RANDOM.normal(size=(1, 100003))
    found = nd.contrib.fft(wide(x)).asnumpy().view(complex)
    np.testing.assert_allclose(found, np.fft.fft(x), rtol=0, atol=1e-9)


def test_zipfian_draws_differ_and_follow_their_distribution():
    mx.random.seed(0)
    rows, classes = 20000, 6
    drawn, trials = (
        x.asnumpy() for x in nd._internal._sample_unique_zipfian(classes, (rows, classes))
    )
    assert (np.sort(drawn) == np.arange(classes)).all()
    chances = np.diff(np.log(np.arange(classes + 1) + 1)) / np.log(classes + 1)
    np.testing.assert_allclose(np.bincount(drawn[:, 0]) / rows, chances, atol=0.015)
    # The mean time to collect every class is the integral of the chance that one is lacking.
    times = np.arange(0.005, 300, 0.01)[:, None]
    mean_trials = (1 - (-np.expm1(-chances * times)).prod(1)).sum() * 0.01
    assert trials.mean() == pytest.approx(mean_trials, 0.02)


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        assert pytest.main([__file__, "-q", "-p", "no:cacheprovider"]) == 0
    print(mx.base._LIB._name)
