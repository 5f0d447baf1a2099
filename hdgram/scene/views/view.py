"""What a view declares."""

from typing import ClassVar

from hdgram.engine.runner import Run
from hdgram.engine.step import Need
from hdgram.records.record import Record
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.model import Figure
from hdgram.steps.reduce import Reduce


class View(Record):
    """Draws a whole panel in its own way, in place of a scatter."""

    overrides = True
    reads_features = True
    #: Whether the view picks rows, so that the other panels must follow it.
    links: ClassVar[bool] = False
    #: Whether it only says where rows go, so that other views, `xy` and `animate` can be in it.
    is_coordinate_system: ClassVar[bool] = False

    def completed(self, run: Run) -> Run:
        """The run with the steps that this view needs."""
        run.require_shared_columns(f"{self.verb}()")
        return run.ensure(Need.FEATURES)

    def figure(self, panel: Panel) -> Figure:
        raise NotImplementedError


@register
class Brush(Record):
    verb = "brush"
    overrides = True
    #: Set by `widget()`, which also serves charts that have nothing to brush.
    is_optional: bool = False


def in_view(run: Run) -> Run:
    """The run with a PCA added, if it has more features than a scatter can show."""
    run.require_shared_columns("Drawing")
    run = run.ensure(Need.FEATURES)
    if len(run.table.features.names) <= 3 and not run.table.space.distances:
        return run
    return run.then(Reduce(dims=min(2, run.table.height)), implied=True)
