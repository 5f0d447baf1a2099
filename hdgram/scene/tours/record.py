"""The `tour` verb."""

from hdgram.scene.context import Panel
from hdgram.scene.model import Figure
from hdgram.scene.tours.options import TourOptions


class Tour(TourOptions):
    verb = "tour"

    def figure(self, panel: Panel) -> Figure:
        from hdgram.scene.tours.displays import tour_figure

        return tour_figure(self, panel)
