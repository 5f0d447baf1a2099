"""Every registered mark, in every registered view, draws or says why not."""

import numpy as np
import polars as pl
import pytest

from hdgram import HdgramError, hd
from hdgram.records.record import REQUIRED
from hdgram.records.registry import registered
from hdgram.render.raster.canvas import Canvas
from hdgram.scene.marks.mark import Mark
from hdgram.scene.views.view import View
from tests.planted import blobs

X, KIND = blobs(48, 4)
TABLE = pl.DataFrame(X, ["a", "b", "c", "d"], orient="row").with_columns(
    kind=pl.Series(KIND).cast(pl.String), subject=np.arange(48) % 2, time=np.arange(48) // 2
)
#: By the name of an option that must be given.
GIVEN = {"column": "kind", "a": "kind", "b": "subject", "classifier": "lda", "embedding": "pca"}
MARKS, VIEWS = (
    [v for v, record in registered().items() if issubclass(record, base)] for base in (Mark, View)
)


def applied(spec, verb):
    options = registered()[verb].options
    given = {n: GIVEN[n] for n, own in options.items() if own.default is REQUIRED}
    return getattr(spec, verb)(**given | ({"n": 2} if verb == "lineup" else {}))


def pixels(chart):
    return np.array(Canvas(chart._scene(), 1, playing=False).picture)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("mark", MARKS)
def test_it_changes_the_picture_or_is_refused(mark, view):
    base = applied(hd(TABLE).color("kind"), view)
    shown = (
        base.points(opacity=0.2) if mark == "points" else applied(base, mark)
    )  # unlike the default
    try:
        drawn = pixels(shown)
    except HdgramError as error:
        assert f"{mark}(" in str(error) or f"{view}(" in str(error)
    else:
        assert not np.array_equal(drawn, pixels(base))
