import numpy as np
import pytest
from reference import Reference
from scipy.special import logsumexp


@pytest.mark.parametrize("dim_step", [1, 4])
@pytest.mark.parametrize("codes", [None, [0, 1, 1]])
@pytest.mark.parametrize("window_lengths", [[7], [3, 13, 9]], ids=["skip-gram", "cbow"])
def test_gradient_agrees_with_finite_differences(dim_step, codes, window_lengths):
    random = np.random.default_rng(0)
    reference = Reference(1.1, 0.05, dim_step)
    window = [random.normal(size=length) for length in window_lengths]
    outputs = [random.normal(size=length) for length in (10, 2, 17)]
    example = window, outputs, 1 / len(window), codes
    by_input, by_output = reference.gradients(*example)
    for row, gradient in zip(window + outputs, by_input + by_output, strict=True):
        for j, value in enumerate(row.copy()):
            sides = []
            for shift in (1e-6, -1e-6, 0):
                row[j] = value + shift
                sides.append(reference.log_likelihood(*example)[0])
            assert gradient[j] == pytest.approx((sides[0] - sides[1]) / 2e-6, abs=1e-7)


@pytest.mark.parametrize(("dim_penalty", "dim_step"), [(1.1, 1), (1.002, 8), (2, 3)])
def test_closed_tail_equals_a_long_sum(dim_penalty, dim_step):
    random = np.random.default_rng(0)
    reference = Reference(dim_penalty, 0.01, dim_step)
    w, c = random.normal(size=11), random.normal(size=5)
    explicit = logsumexp(reference.energies([w], c, extra_blocks=5000))
    assert reference.free_energy([w], c) == pytest.approx(explicit, abs=1e-10)
