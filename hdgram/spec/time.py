"""Verbs that work along time, or make new rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from hdgram.spec.base import Columns, Compare, Verbs


class TimeVerbs(Verbs):
    def aggregate(
        self,
        by: Columns,
        how: Compare[Literal["mean", "median", "sum", "min", "max", "sd"]] = "mean",
    ) -> Self:
        """One row per group, in order, with its size `n` and the metadata constant in groups.

        Numeric metadata that varies, other than keys, is summarised as the features are.

        >>> chart = hd(datasets.subjects()).align(by="subject").aggregate(["group", "time"]).lines()
        """
        return self._then("aggregate", locals())

    def smooth(
        self,
        window: Compare[int],
        by: Columns | None = None,
        on: Columns | None = None,
        *,
        kernel: Compare[Literal["boxcar", "gaussian"]] = "boxcar",
    ) -> Self:
        """Average each feature over a centred window of rows, within each group. Gaps stay gaps.

        >>> chart = hd(datasets.subjects()).smooth(9, by="subject").lines().color("subject")
        """
        return self._then("smooth", locals())

    def resample(
        self,
        n: Compare[int],
        by: Columns | None = None,
        on: Columns | None = None,
        *,
        shared: bool = False,
    ) -> Self:
        """Give each group `n` evenly spaced rows by PCHIP. Metadata comes from the nearest old row.

        Each group keeps its own span of time or, with `shared`, takes the span common to all.

        >>> hd(datasets.subjects()).resample(30, by="subject").collect().height
        240
        """
        return self._then("resample", locals())

    def shift(
        self,
        n: Compare[int | Mapping[Any, int]],
        by: Columns | None = None,
        on: Columns | None = None,
    ) -> Self:
        """Move the features `n` rows later, leaving empty rows. A mapping shifts some groups.

        >>> hd({"time": [1, 2, 3], "x": [5, 6, 7]}).shift(1).collect()["x"].to_list()
        [None, 5.0, 6.0]
        """
        return self._then("shift", locals())

    def delay(
        self, lags: int | Sequence[int], by: Columns | None = None, on: Columns | None = None
    ) -> Self:
        """Add each feature as it was 1 to `lags` rows earlier, or at the listed lags.

        >>> chart = hd({"x": np.sin(np.arange(200) / 5)}).delay([8]).lines()
        """
        return self._then("delay", locals())

    def unpivot(self) -> Self:
        """One row per row and feature, with the feature's name in `dimension` and its `value`.

        >>> chart = hd(datasets.iris()).unpivot().xy("value", "dimension").color("species")
        """
        return self._then("unpivot", locals())
