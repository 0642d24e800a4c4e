from .learner import Learner

class Tiler(Learner):
    def drawn_negatives(self, tile: int) -> list[int]: ...
