from typing import final

from .learner import Learner

@final
class TileLearner(Learner):
    def drawn_negatives(self, tile: int) -> list[int]: ...
