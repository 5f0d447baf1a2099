"""What the features mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Space:
    """What the features mean, as far as a drawing or a later step needs to know."""

    #: Axis titles, where they say more than the features' names.
    titles: tuple[str, ...] = ()
    #: Whether distance means the same in every direction, so that axes must share a scale.
    embedded: bool = False
    #: Whether coordinates have units worth printing.
    ticks: bool = True
    #: Whether the chain has already put the features on one scale.
    scaled: bool = False
    #: Whether their sizes are to be taken as they are: they share a unit, or the user scaled them.
    commensurate: bool = False
    #: Whether they are each row's distances to the input's rows.
    distances: bool = False
    #: Whether the step that made them was shown the rows' labels.
    supervised: bool = False
    #: Whether a column means the same in every group of rows.
    shared: bool = True
    #: Whether a nonlinear method has seen every row, so that none can be held out.
    warped: bool = False
    #: If the features are coordinates in a simplex, the names of its corners.
    corners: tuple[str, ...] = ()
    #: For each factor, at any depth, the features that it stands for.
    factors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The scaling that `normalize("auto")` chose for each feature.
    scaling: Mapping[str, str] = field(default_factory=dict)
    #: A column of sentences that was passed over, though only a few labels stand in for it.
    unread_text: str = ""
    #: For each one-hot encoded column, the features that stand for its categories.
    encoded: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
