"""What it takes to write a method, a step or a mark. See docs/extending.md."""

from hdgram.data.table import Table
from hdgram.engine.step import Fit, Need, Outcome, Rerun, Step
from hdgram.errors import Caveat
from hdgram.extend.checks import check_step
from hdgram.methods.bases import Clusterer, Detector, Imputer, Projection, Reducer, Scaler
from hdgram.methods.method import StreamingMethod, Tags, Weighing
from hdgram.records.columns import Column
from hdgram.records.kinds import Choice, Flag, Number, Text, Whole
from hdgram.records.record import option
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import Mark, PageMark
from hdgram.scene.model import Layer, Rows

__all__ = [
    "Caveat", "Choice", "Clusterer", "Column", "Detector", "Fit", "Flag", "Imputer", "Layer",
    "Mark", "MarkContext", "Need", "Number", "Outcome", "PageMark", "Projection", "Reducer",
    "Rerun", "Rows", "Scaler", "Step", "StreamingMethod", "Table", "Tags", "Text", "Weighing",
    "Whole", "check_step", "option",
]  # fmt: skip
