"""Charts set beside or above each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hdgram.engine.chain import Chain
from hdgram.records.record import Record


@dataclass(frozen=True)
class Composition:
    parts: tuple[Chain | Composition, ...]
    #: "|" for a row, "&" for a column.
    operator: str
    #: `brush` and `style`, for the whole.
    records: tuple[Record, ...] = ()

    @classmethod
    def of(
        cls, left: Chain | Composition, operator: str, right: Chain | Composition
    ) -> Composition:
        def parts(side: Chain | Composition) -> tuple[Chain | Composition, ...]:
            if isinstance(side, Composition) and side.operator == operator and not side.records:
                return side.parts
            return (side,)

        return cls((*parts(left), *parts(right)), operator)

    def plus(self, record: Record) -> Composition:
        return replace(self, records=(*self.records, record))


Plan = Chain | Composition


def nodes(plan: Plan) -> Iterator[Plan]:
    yield plan
    for part in plan.parts if isinstance(plan, Composition) else ():
        yield from nodes(part)


def chains(plan: Plan) -> list[Chain]:
    return [node for node in nodes(plan) if isinstance(node, Chain)]
