"""`smooth`: a moving average along each group."""

from collections.abc import Callable

from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed
from hdgram.engine.time_step import TimeStep
from hdgram.errors import Caveat, counted
from hdgram.methods.stats import smoothing
from hdgram.records.kinds import Choice, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Smooth(TimeStep):
    verb = "smooth"
    procedure = "the features were smoothed by a moving average over {window} time points"
    window: int = option(Whole(1, 1_000_000), compares=True)
    kernel: str = option(Choice("boxcar", "gaussian"), default="boxcar", compares=True)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        return self._smoothed

    def note(self) -> str:
        return Caveat(f"smoothed over {counted(self.window, 'time point')}")

    def _smoothed(self, timed: Timed) -> Table:
        x = timed.along_paths(
            lambda own, _: smoothing.moving_average(own, self.window, self.kernel)
        )
        return timed.table.with_matrix(x, timed.table.features.names)
