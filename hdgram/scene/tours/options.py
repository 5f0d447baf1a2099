"""A tour's options, and what it needs of the features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from hdgram.engine.runner import Run
from hdgram.engine.step import Need
from hdgram.errors import HdgramError
from hdgram.methods.tours.pursuit import INDEX, PENALTY, SUPERVISED, TARGET
from hdgram.records.columns import Column
from hdgram.records.kinds import Choice, Either, Flag, Number, Numbers, Whole
from hdgram.records.record import option
from hdgram.scene.marks.reference import Reference
from hdgram.scene.views.animate import SECONDS
from hdgram.scene.views.view import View

KINDS = ("grand", "little", "local", "radial", "planned", "guided", "anomaly")
MAX_FEATURES = 256
MAX_FRAMES = 5_000


class TourOptions(View):
    kind: str = option(Choice(*KINDS), default="grand", compares=True)
    dims: int = option(Whole(1, 8), default=2)
    start: Any = option(
        Numbers(1, 2),
        default=None,
        only={"kind": ("grand", "local", "radial", "guided", "anomaly")},
    )
    variable: str | None = option(
        Column(key=False), default=None, compares=True, only={"kind": ("radial",)}
    )
    path: Any = option(Numbers(3), default=None, only={"kind": ("planned",)})
    index: Any = option(INDEX, default=None, compares=True, only={"kind": ("guided",)})
    target: Any = TARGET
    penalty: float | None = PENALTY
    reference: pl.DataFrame | Mapping[str, Any] | None = option(
        Reference(), default=None, only={"kind": ("anomaly",)}
    )
    interpolate: str | None = option(Choice("geodesic", "givens"), default=None, compares=True)
    frames: int | None = option(Whole(2, MAX_FRAMES), default=None)
    duration: float | None = option(SECONDS, default=None)
    slice: bool | float = option(Either(Flag(), Number(0.001, 1)), default=False, compares=True)
    anchor: Any = option(Numbers(1), default=None)
    sage: bool | float = option(Either(Flag(), Number(0.01, 100)), default=False, compares=True)

    def check(self) -> None:
        needed = {"radial": "variable", "planned": "path", "anomaly": "reference"}.get(self.kind)
        if needed and getattr(self, needed) is None:
            raise HdgramError(f"tour({self.kind!r}) needs {needed}=.")
        if (self.slice or self.sage) and self.width != 2:
            raise HdgramError("slice= and sage= are for tours in two dimensions. Set dims=2.")

    @property
    def is_supervised(self) -> bool:
        return self.index in SUPERVISED

    @property
    def width(self) -> int:
        """The view's dimensions, which a planned path has of its own."""
        return (
            np.shape(self.path)[2]
            if self.kind == "planned" and self.path is not None
            else self.dims
        )

    def completed(self, run: Run) -> Run:
        run.require_shared_columns("tour()")
        run = run.ensure(Need.COMPLETE_ROWS)
        if not self.width < (count := len(run.table.features.names)) <= MAX_FEATURES:
            fix = (
                "Add reduce(dims=20) before it"
                if count > self.width
                else "Lower dims, or draw them as they are"
            )
            raise HdgramError(
                f"A tour in {self.width}-D takes {self.width + 1} to {MAX_FEATURES} features, "
                f"and there are {count:,}. {fix}."
            )
        return run.scaled()
