"""The frames that a tour visits on one table."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdgram.engine.chain import Variant
from hdgram.engine.featurewise import observed
from hdgram.engine.runner import Run
from hdgram.engine.subjects import subject_codes
from hdgram.errors import Finding, HdgramError, counted, unknown
from hdgram.methods.arrays import Array, dense
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.stats.gaussian import Gaussian
from hdgram.methods.tours.frames import (
    Geodesic,
    Leg,
    Radial,
    Walk,
    legs_through,
    orthonormal,
    random_frames,
)
from hdgram.methods.tours.indices import Anomaly, Index
from hdgram.methods.tours.pursuit import SUPERVISED
from hdgram.methods.tours.search import held_out_accuracy, index_name, make_index, search
from hdgram.scene.marks.mark import Mark, PageMark
from hdgram.scene.marks.reference import reference_gaussian
from hdgram.scene.model import FRAME_RATE
from hdgram.scene.tours.options import MAX_FRAMES, TourOptions
from hdgram.steps.reduce import class_codes

#: Radians a second.
SPEED = 0.8
_USUAL_SECONDS = 15
_MAX_STOPS = 300
ANOMALY_LEVEL = 0.95

#: How the view turns in each kind of tour.
_WAYS = {
    "grand": "through random directions",
    "little": "from one set of features to the next",
    "local": "a little to each side and back",
    "radial": "to take {} out and put it back",
    "planned": "through the given directions",
    "guided": "towards {}",
    "anomaly": "to show {}",
}


@dataclass(frozen=True, eq=False)
class Route:
    frames: Array
    seconds: float
    #: Whether the last frame leads back to the first.
    closed: bool
    note: str
    index: Index | None = None
    #: For an anomaly tour: the reference's mean and covariance.
    reference: Gaussian | None = None
    #: For a tour that was shown the labels: how well it parts rows that it has not seen.
    verdict: str = ""

    def played(self) -> tuple[Array, int, float]:
        """The frame numbers of one loop, the place of the still among them, and the seconds.

        An open route rests at its end and then returns twice as fast, so that it never jumps.
        """
        forward = np.arange(len(self.frames))
        if self.closed:
            return forward, 0, self.seconds
        order = np.r_[forward, np.full(len(forward) // 2, forward[-1]), forward[-2:0:-2]]
        return order, int(forward[-1]), self.seconds * len(order) / len(forward)


class Router:
    """Plans each kind of tour, with a method of that name.

    They are the grand tour of Asimov (1985), the little and local tours of tourr (Wickham and
    others, 2011), and the guided tour of Cook and others (1995).
    """

    def __init__(self, tour: TourOptions, run: Run, variant: Variant) -> None:
        self.tour, self.run, self.rng = tour, run, np.random.default_rng(run.seed)
        x = dense(run.table.matrix())
        self.seen = observed(x)
        self.x, self.p, self.d = x[self.seen].astype(float), x.shape[1], tour.width
        self.interpolate = tour.interpolate or "geodesic"
        # Outlines are shipped once per frame, so they get fewer frames.
        has_outlines = variant.last(PageMark) or (self.d == 1 and not variant.all(Mark))
        self.rate = FRAME_RATE / 3 if has_outlines else FRAME_RATE
        self.start: Array | None = None
        if tour.start is not None:
            self.start = self._checked(np.reshape(tour.start, (1, len(tour.start), -1)), "start")[0]

    def route(self) -> Route:
        return getattr(self, f"_{self.tour.kind}")()

    def _walked(
        self,
        legs: list[Leg],
        detail: str = "",
        *,
        closed: bool = True,
        speed: float = SPEED,
        **more: Any,
    ) -> Route:
        walk = Walk(legs)
        seconds = max(walk.length / speed, 1)
        count = self.tour.frames or min(MAX_FRAMES, round(seconds * self.rate))
        note = f"the view turns {_WAYS[self.tour.kind].format(detail)}"
        return Route(walk.frames(count, closed=closed), seconds, closed, note, **more)

    def _checked(self, frames: Array, option: str) -> Array:
        if frames.shape[1:] != (self.p, self.d):
            raise HdgramError(
                f"tour({option}=…) needs frames of {self.p} features × {self.d} dims, "
                f"not {frames.shape[1]} × {frames.shape[2]}."
            )
        if (np.linalg.matrix_rank(frames) < self.d).any():
            raise HdgramError(f"tour({option}=…) needs frames whose columns are independent.")
        return orthonormal(frames.astype(float))

    def _home(self) -> Array:
        """The given start, or else the principal components."""
        if self.start is not None:
            return self.start
        copies = self.d if len(self.x) < self.d else 1  # a PCA needs as many rows as axes
        return PCA(dims=self.d).fit(np.tile(self.x, (copies, 1))).components_.T

    def _grand(self) -> Route:
        wanted = SPEED * (
            self.tour.duration or (self.tour.frames or _USUAL_SECONDS * self.rate) / self.rate
        )
        stops = [self._home()]
        length = 0.0
        while len(stops) < 3 or (length < wanted - 2 and len(stops) < _MAX_STOPS):
            stops.append(random_frames(self.rng, 1, self.p, self.d)[0])
            length += float(np.linalg.norm(Geodesic(*stops[-2:]).angles))
        return self._walked(legs_through(stops, self.interpolate, closed=True))

    def _little(self) -> Route:
        if (count := math.comb(self.p, self.d)) > _MAX_STOPS:
            raise HdgramError(
                f"A little tour of {self.p} features has {count:,} stops, "
                f"and the limit is {_MAX_STOPS}. Choose fewer features."
            )
        stops = [np.eye(self.p)[:, axes] for axes in itertools.combinations(range(self.p), self.d)]
        return self._walked(legs_through(stops, self.interpolate, closed=True))

    def _local(self) -> Route:
        home, stops = self._home(), []
        for far in random_frames(self.rng, 6, self.p, self.d):
            way = Geodesic(home, far)
            share = self.rng.uniform(0.3, 1) * np.pi / 4 / np.linalg.norm(way.angles)
            stops += [home, way.at(np.array([min(share, 1)]))[0]]
        return self._walked(
            legs_through([*stops, home], self.interpolate, closed=False), speed=SPEED / 2
        )

    def _radial(self) -> Route:
        features, name = self.run.table.features, self.tour.variable
        if name not in features.places:
            raise unknown("feature in tour(variable=…)", name, features.names)
        home, gone = self._home(), np.pi / 2
        legs: list[Leg] = [
            Radial(home, features.places[name], *span)
            for span in ((None, gone), (gone, 0), (0, None))
        ]
        return self._walked(legs, name, speed=SPEED / 2)

    def _planned(self) -> Route:
        stops = self._checked(np.array(self.tour.path), "path")
        steps = np.linalg.norm(np.roll(stops, -1, axis=0) - stops, axis=(1, 2))
        if len(stops) > _MAX_STOPS or (
            len(stops) > 2 and steps[:-1].max() < 0.3 and not self.tour.frames
        ):
            # These are a tour's own frames, to be replayed as they are.
            closed = bool(steps[-1] <= 1.5 * steps[:-1].max())
            return Route(
                stops[:MAX_FRAMES],
                max(1, steps[:-1].sum() / SPEED),
                closed,
                "planned tour",
            )
        return self._walked(legs_through(stops, self.interpolate, closed=True))

    def _guided(self) -> Route:
        tour, name = self.tour, self.tour.index or "holes"
        target = self.run.context.color if tour.target is None else tour.target
        classes = (
            class_codes(self.run.table, target)[self.seen]
            if name in SUPERVISED and target is not None
            else None
        )
        index = make_index(name, self.x, self.d, classes, tour.penalty, self.run.seed)
        found = self._towards_best(index, f"the highest {index_name(name)} index")
        if classes is None:
            return found
        problem = (name, self.x, self.d, classes, tour.penalty, self.run.seed)
        accuracy = held_out_accuracy(*problem, subject_codes(self.run.table, target, self.seen))
        return replace(found, verdict=Finding(str(accuracy)))

    def _anomaly(self) -> Route:
        usual = reference_gaussian(self.tour.reference, self.run)
        index = Anomaly(self.x, usual.mean, usual.covariance, usual.squared_radius(ANOMALY_LEVEL))
        outside = counted(int(index.outside.sum()), "row")
        detail = f"the {outside} outside the reference's {ANOMALY_LEVEL:.0%} ellipsoid"
        return replace(self._towards_best(index, detail), reference=usual)

    def _towards_best(self, index: Index, detail: str) -> Route:
        stops = search(index, self.p, self.d, self.run.seed, self.start)
        interpolate = self.interpolate if index.is_planar else "givens"
        detail = f"{detail} (score {index.values(stops[-1][None])[0]:z.3f})"
        return self._walked(
            legs_through(stops, interpolate, closed=False),
            detail,
            closed=False,
            speed=SPEED / 2,
            index=index,
        )
