"""The table that a chain begins with: an input, once its columns have their roles."""

import polars as pl

from hdgram.data.backends.local import Memory
from hdgram.data.families import is_one_family
from hdgram.data.features import ColumnFeatures, Features, InMemoryFeatures, SelectedFeatures
from hdgram.data.names import HIDDEN, ROW
from hdgram.data.profile import InputProfile
from hdgram.data.roles import Roles
from hdgram.data.space import Space
from hdgram.data.table import Table


def first_table(profile: InputProfile, roles: Roles) -> Table:
    """The input with these features, and every other column as metadata."""
    data, frame, names = profile.data, profile.data.frame, roles.features
    chosen, in_matrix = set(names), set(data.matrix_names)
    own = [name for name in names if name not in in_matrix]
    parts: list[Features] = []
    if not isinstance(frame, pl.DataFrame):
        hidden = {name: f"{HIDDEN}{name} " for name in own}
        parts.append(ColumnFeatures(tuple(own), tuple(hidden.values())))
        rows = data.rows.numbered(ROW).then(lambda plan: plan.rename(hidden))
        rows.known_height = data.rows.known_height
    else:
        if own:
            parts.append(InMemoryFeatures(tuple(own), frame[own], ROW))
        numbers = pl.int_range(profile.rows(), dtype=pl.UInt32, eager=True).alias(ROW)
        rest = (frame[name] for name in frame.columns if name not in chosen)
        rows = Memory(pl.DataFrame([numbers, *rest]))
    aside = [name for name in data.matrix_names if name not in chosen]
    earlier: tuple[Features, ...] = ()
    if data.matrix is not None:
        parts.append(whole := InMemoryFeatures(data.matrix_names, data.matrix, ROW))
        if data.bare:  # thousands of unused genes must not become thousands of columns
            aside, earlier = [], (whole,) if aside else ()
        rows = rows.with_columns(**{name: whole.expression(name) for name in aside})
    if roles.rule == "distances":
        parts = [InMemoryFeatures(names, profile.distances(names), ROW)]
    alone = len(parts) == 1 and parts[0].names == names
    members = {k: tuple(n for n in names if n in has) for k, has in (data.members or {}).items()}
    return Table(
        rows,
        metadata=tuple(
            n for n in profile.schema if n not in chosen and (n not in in_matrix or n in aside)
        ),
        features=parts[0] if alone else SelectedFeatures(names, tuple(parts)),
        space=_space(profile, roles),
        earlier=earlier,
        members=members if len(set(members.values())) > 1 else None,
        listed=profile.listed,
        input_rows=profile.rows,
        origin=data,
        seconds=frozenset(data.seconds),
        lookups=data.lookups,
    )


def _space(profile: InputProfile, roles: Roles) -> Space:
    data, chosen = profile.data, set(roles.features)
    blocks = [*data.spread.values(), *([data.matrix_names] if data.bare else [])]
    is_matrix = any(chosen <= set(block) for block in blocks)
    is_distances = roles.rule == "distances"
    is_embedding = data.embedded and is_matrix
    return Space(
        embedded=is_embedding,
        ticks=not is_embedding,
        commensurate=is_distances or is_matrix or is_one_family(roles.features),
        distances=is_distances,
    )
