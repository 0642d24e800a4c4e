import numpy as np

from .._base.settings import Objective
from .rows import SharedRows

def single_pull(
    inputs: SharedRows, contexts: SharedRows, pull: dict[str, float], ratio: float, alpha: float
) -> None: ...
def single_step(
    objective: Objective,
    inputs: SharedRows,
    outputs: SharedRows,
    *,
    n_inputs: int,
    n_outputs: int,
    alpha: float,
    cbow_mean: bool | None = None,
    codes: np.ndarray | None = None,
    seed: int = 0,
    n_draws: int = 0,
) -> tuple[float, np.ndarray]: ...
