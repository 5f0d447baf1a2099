"""The gallery's examples, each computed once for all the tests in the xdist group "gallery"."""

from functools import cache

from hdgram.datasets import studies
from hdgram.gallery import examples
from tests.drawn import Drawn

EXAMPLES = {example.name: example for example in examples()}


def needs_data(name):
    return any(f"datasets.{study}(" in EXAMPLES[name].code for study in vars(studies))


@cache
def ran(name):
    """The script's variables."""
    return EXAMPLES[name].run()


@cache
def drawn(name):
    return Drawn(ran(name)["chart"])
