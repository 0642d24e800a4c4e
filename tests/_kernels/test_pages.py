import subprocess
import sys

import pytest

from sdgensim._kernels.simd import SANITIZED

OVERRUN = """
import numpy as np
from sdgensim._store.ragged import RaggedRows

rows = RaggedRows.zeros({n_rows}, 24).aligned(16)
rows.slots["offset"][-1] = len(rows.values) - 23
rows.dots(np.ones(24))
"""


@pytest.mark.skipif(not SANITIZED, reason="for `make asan`")
@pytest.mark.parametrize("n_rows", [10, 100_000])
def test_the_sanitizer_sees_one_float_past_the_end_of_a_store(n_rows):
    run = subprocess.run([sys.executable, "-c", OVERRUN.format(n_rows=n_rows)], capture_output=True, text=True)
    assert "ERROR: AddressSanitizer" in run.stderr  # which names it otherwise when only part of a vector is outside
    assert "READ of size" in run.stderr
