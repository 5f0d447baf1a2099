"""What an input holds about its rows besides its columns, which is read only when it is named."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from hdgram.data.features import InMemoryFeatures
from hdgram.methods.arrays import dense


@dataclass(frozen=True, eq=False)
class Lookups:
    #: The values that channels show in place of the features', as scanpy shows `.raw`.
    raw: InMemoryFeatures | None = None
    #: The input's matrix, where an embedding serves as the features.
    displaced: InMemoryFeatures | None = None
    #: Stored coordinates, by the name of each array.
    embeddings: Mapping[str, InMemoryFeatures] = field(default_factory=dict)
    #: For a column of categories, the colour that is stored for each.
    colors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def blocks(self) -> tuple[InMemoryFeatures, ...]:
        """In the order in which to look for a column."""
        return tuple(filter(None, (self.displaced, self.raw, *self.embeddings.values())))

    def embedding(self, name: object) -> InMemoryFeatures | None:
        """`X_umap` also answers to `umap`, as in scanpy."""
        names = (name, f"X_{name}") if isinstance(name, str) else ()
        return next((self.embeddings[own] for own in names if own in self.embeddings), None)

    def only(self, names: Set[str]) -> Lookups:
        """What a chain reads that has these names in it."""

        def part(block: InMemoryFeatures | None, own: Set[str]) -> InMemoryFeatures | None:
            places = [j for j, name in enumerate(block.names if block else ()) if name in own]
            if block is None or not places:
                return None
            return InMemoryFeatures(
                tuple(block.names[j] for j in places), dense(block.values[:, places]), block.slot
            )

        drawn = {n for own in filter(None, map(self.embedding, names)) for n in own.names[:2]}
        embeddings = {name: part(own, {*names, *drawn}) for name, own in self.embeddings.items()}
        return Lookups(
            part(self.raw, names),
            part(self.displaced, names),
            {name: own for name, own in embeddings.items() if own},
            {name: own for name, own in self.colors.items() if name in names},
        )

    def is_coordinate(self, name: object) -> bool:
        return isinstance(name, str) and any(name in own.places for own in self.embeddings.values())
