"""Rotating one set of vectors onto another, by the solution of the orthogonal Procrustes problem."""

import numpy as np

from .._base.limits import check_rotatable
from .._base.printing import warn
from .._encode.pooling import unit_rows
from .._shrink.compression import multiplied
from .._store.contents import Contents

MOST_ANCHORS = 20_000  # the commonest shared words, since a rare word's vector is mostly noise


def aligned(own: Contents, reference: Contents) -> Contents:
    """The vectors in the reference's space.

    With U S V' for the singular value decomposition of the anchors' product, the rotation is U V'.
    """
    numbers = reference.numbers()
    rows = np.array([row for row, key in enumerate(own.keys) if key in numbers], np.intp)
    if len(rows) < 2:
        raise ValueError(
            f"the two sets of vectors share {len(rows)} keys, which is too few to align them; check the keys' case "
            "and type"
        )
    # The reference's padding gives room for dimensions that it does not use itself.
    width, target_width = own.used_width, max(reference.used_width, min(own.used_width, reference.width))
    check_rotatable(max(width, target_width))
    if len(rows) < min(width, target_width, len(own.keys)):
        warn(f"only {len(rows):,} keys are shared, fewer than the dimensions, so the other keys are aligned in part")
    their_rows = np.array([numbers[own.keys[row]] for row in rows.tolist()])
    best = np.argsort(-np.minimum(own.shares()[rows], reference.shares()[their_rows]), kind="stable")[:MOST_ANCHORS]
    source = unit_rows(own.rows.select(rows[best]).padded(width).astype(np.float64))
    target = unit_rows(reference.rows.select(their_rows[best]).padded(target_width).astype(np.float64))
    left, _, right = np.linalg.svd(source.T @ target, full_matrices=False)
    result = multiplied(own, left @ right)._replace(width=reference.width, in_order=False)
    if result.subwords:
        ngrams = result.subwords.ngrams._replace(width=reference.width)
        result = result._replace(subwords=result.subwords._replace(ngrams=ngrams))
    return result
