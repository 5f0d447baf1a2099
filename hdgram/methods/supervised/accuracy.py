"""How often held-out rows are put in their own class, beside how often guessing would do that."""

from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array


class Accuracy(NamedTuple):
    accuracy: float
    #: Of always guessing the commonest class.
    chance: float

    @classmethod
    def of(cls, truth: Array, guesses: Array) -> Accuracy:
        return cls(float(np.mean(truth == guesses)), float(np.bincount(truth).max() / len(truth)))

    def __str__(self) -> str:
        return f"held-out accuracy {self.accuracy:.2f}, where chance gives {self.chance:.2f}"
