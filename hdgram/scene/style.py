"""`style`: the look of a chart as a whole."""

from collections.abc import Iterable
from typing import Any

from hdgram.records.kinds import Choice, Either, Flag, Many, Number, Scalar, Text, Whole
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.scales.themes import THEMES


@register
class Style(Record):
    verb = "style"
    title: str | None = option(Text(), default=None)
    width: float | None = option(Number(40, 5_000), default=None)
    height: float | None = option(Number(40, 5_000), default=None)
    theme: str | None = option(Choice(*THEMES), default=None)
    subtitle: str | None = option(Text(), default=None)
    caption: str | bool | None = option(Either(Text(), Flag()), default=None)
    alt: str | None = option(Text(), default=None)
    font: str | None = option(Text(), default=None)
    font_size: float | None = option(Number(4, 48), default=None)
    tags: str | None = option(Choice("a", "A", "1"), default=None)
    legend: bool | None = option(Flag(), default=None)
    columns: int | None = option(Whole(1), default=None)
    x_title: str | None = option(Text(), default=None)
    y_title: str | None = option(Text(), default=None)
    z_title: str | None = option(Text(), default=None)
    x_limits: tuple[Any, Any] | None = option(Many(Scalar(), 2), default=None)
    y_limits: tuple[Any, Any] | None = option(Many(Scalar(), 2), default=None)
    equal: bool | None = option(Flag(), default=None)
    azimuth: float | None = option(Number(), default=None)
    elevation: float | None = option(Number(-90, 90), default=None)
    zoom: float | None = option(Number(0.1, 20), default=None)
    raster: bool | None = option(Flag(), default=None)
    max_points: int | None = option(Whole(1), default=None)

    @classmethod
    def merged(cls, records: Iterable[Record]) -> Style:
        """The styles among these records. Later calls add to earlier ones."""
        styles = (record for record in records if isinstance(record, Style))
        return cls().replaced(**{k: v for style in styles for k, v in style.chosen().items()})
