"""A chain's tour as an array of frames."""

from hdgram.engine.chain import Chain
from hdgram.engine.step import Step
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.record import fingerprint
from hdgram.scene.panels import with_implied_tour
from hdgram.scene.tours.route import Router
from hdgram.scene.tours.tour import Tour


def frames_of(chain: Chain) -> Array:
    variants = chain.variants()
    tours = {
        fingerprint(tuple(r for r in v.records if isinstance(r, Step | Tour))) for v in variants
    }
    run = chain.run(variants[0], chain.claims())
    variant = with_implied_tour(variants[0], run)
    if (tour := variant.last(Tour)) is None or len(tours) > 1:
        raise HdgramError("path() needs a chain with one tour(), and no lists among its steps.")
    return Router(tour, tour.completed(run), variant).route().frames
