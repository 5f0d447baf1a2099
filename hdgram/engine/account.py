"""What a run did and left out, as notes for the caption and for `explain()`."""

from collections.abc import Iterator

from hdgram.data.names import DATASET
from hdgram.engine.runner import Run
from hdgram.errors import Aside, Caveat, counted, listing
from hdgram.records.wording import joined

#: The most left-out columns that a caption names. `explain()` names all.
_MAX_NAMED = 24


def run_notes(run: Run, *, features: bool = True) -> list[str]:
    """What was done, phrase by phrase. With `features`, how those were chosen too."""
    return [
        *run.profile.data.notes,
        *(role_notes(run) if features else ()),
        *(note for stage in run.stages for note in stage.notes()),
    ]


def size_note(run: Run, *, features: bool) -> str:
    """How many rows are drawn, and from how many of the input's features."""
    table, roles = run.table, run.context.roles
    rows = counted((table.whole or table).height, table.noun) if table.noun else ""
    if not (features and roles.features):
        return Aside(rows)
    if roles.rule == "distances":
        return Aside(f"{rows} from a table of distances" if rows else "")
    width = counted(len(roles.features), "feature")
    short = f"{rows} of {width}" if rows else f"based on {width}"
    named = joined(roles.features[:7])
    is_few = len(named) < 70 and len(roles.features) < 7 and not run.profile.data.bare
    # Features that no step has mixed are named on the chart itself.
    is_named = is_few and table.space.embedded
    return Aside(f"{short}: {named}", brief=short) if is_named else Aside(short)


def unused_text(run: Run) -> list[str]:
    """The text columns that are neither encoded, nor claimed, nor excluded."""
    roles = run.context.roles
    used = {*roles.excluded, *run.context.claimed.names, *run.profile.data.labels, DATASET}
    used.update(*(stage.outcome.table.space.encoded for stage in run.stages))
    used.update(name for name, _ in roles.nearly_numeric)
    return [name for name in run.profile.categorical if name not in used]


def role_notes(run: Run) -> Iterator[str]:
    """The columns that a reader might take to be among the features, and are not."""
    roles = run.context.roles
    stray = [name for name, _ in roles.nearly_numeric]
    for lead, names in (
        ("not used as features", sorted(roles.left_out)),
        ("left out for stray text", stray),
    ):
        if names:
            every, few = (listing(names, most, quote=False) for most in (_MAX_NAMED, 3))
            yield Caveat(f"{lead}: {every}", brief=f"{lead}: {few}")
    texts = len(unused_text(run)) + run.profile.data.omitted_text
    if texts and roles.rule != "named":
        yield Aside(f"{counted(texts, 'text column')} {'was' if texts == 1 else 'were'} not used")
