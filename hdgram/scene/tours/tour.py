"""The `tour` verb."""

from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.model import Figure
from hdgram.scene.tours.options import TourOptions


@register
class Tour(TourOptions):
    verb = "tour"
    is_coordinate_system = True

    def figure(self, panel: Panel) -> Figure:
        from hdgram.scene.tours.displays import TourDisplay

        return TourDisplay(self, panel).figure()
