"""A spec as text: the `.hd.json` file, its JSON Schema, and Python source."""

from collections.abc import Iterator

from hdgram.records.record import Record

FORMAT = 1
LAYOUTS = {"|": "beside", "&": "above"}
#: Records that hdgram makes for itself, and no verb does.
_INTERNAL = {"read", "screen", "load", "transform", "only", "dash"}


def verbs() -> dict[str, type[Record]]:
    """The record of each verb, once the `spec` package has imported them all."""

    def descendants(parent: type[Record]) -> Iterator[type[Record]]:
        for child in parent.__subclasses__():
            yield child
            yield from descendants(child)

    own = (kind for kind in descendants(Record) if kind.__module__.startswith("hdgram."))
    named = {kind.verb: kind for kind in own if "verb" in vars(kind)}
    return {verb: named[verb] for verb in sorted(named.keys() - _INTERNAL)}
