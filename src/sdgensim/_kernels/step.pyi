from typing import final

import numpy as np

from .learner import Learner

@final
class StepLearner(Learner):
    def log_likelihood(self) -> float: ...
    def single_step(
        self, n_inputs: int, n_outputs: int, codes: np.ndarray | None = None, n_draws: int = 0
    ) -> tuple[float, np.ndarray]: ...
