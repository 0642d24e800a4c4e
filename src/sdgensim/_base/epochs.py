"""How many epochs a corpus gets if the user gives no number."""

FEWEST, MOST = 5, 30
AT_A_MILLION = 16  # about as many as take the time of gensim's five


def epochs_for(n_tokens: float) -> int:
    """Choose the number of epochs. A small corpus gains most from more of them, and they cost it least."""
    return min(max(round(AT_A_MILLION * (1e6 / max(n_tokens, 1)) ** (1 / 3)), FEWEST), MOST)
