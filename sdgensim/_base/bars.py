"""Progress bars, for a terminal or a notebook."""

import warnings
from typing import Any


def progress_bar(shown: bool, **options: Any) -> Any:
    """A tqdm bar or, at no cost, None."""
    if not shown:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a notebook without widgets gets a bar of text, and needs no advice
        from tqdm.auto import tqdm
    return tqdm(miniters=0, **options)
