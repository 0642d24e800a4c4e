from typing import final

from .learner import Learner

@final
class TileLearner(Learner):
    @property
    def shift(self) -> int: ...
    def drawn_negatives(self, tile: int) -> list[int]: ...
