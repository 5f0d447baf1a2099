"""What a chart's chains did, as a paragraph for a paper's methods section."""

import platform
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import metadata
from typing import Any, NamedTuple

from hdgram.engine.account import role_notes
from hdgram.engine.chain import Chain, Variant, reads_features
from hdgram.engine.runner import Run, Stage
from hdgram.errors import Phrase, counted, listing
from hdgram.records.kinds import Estimator
from hdgram.records.wording import joined, option_words, value_words
from hdgram.scene.account import Account
from hdgram.scene.caption import brief, sentence, words_in
from hdgram.scene.composition import Plan, chains
from hdgram.scene.marks.mark import Mark
from hdgram.scene.panels import claims_within
from hdgram.scene.style import Style
from hdgram.scene.views.view import View

_LIBRARIES = ("NumPy", "SciPy", "scikit-learn", "Numba", "Polars")
#: Options that only set names and looks.
_LOOKS = ("into", "color", "size", "width", "opacity", "dash", "duration", "frames", "reveal")
_MAX_NAMED = 30
#: What a procedure may name beside its options.
_FACTS: dict[str, Callable[[Stage], int]] = {
    "gaps": lambda stage: stage.before.gaps or 0,
    "rows_before": lambda stage: stage.before.height,
    "rows_after": lambda stage: stage.outcome.table.height,
}


class _PanelNotes(NamedTuple):
    name: str
    notes: Sequence[str]


def methods_section(plan: Plan) -> str:
    every = chains(plan)
    panels = [
        panel
        for number, chain in enumerate(every, 1)
        for panel in _panels(plan, chain, number if len(every) > 1 else None)
    ]
    return " ".join(map(sentence, [*_merged(panels), _software(every)]))


def _panels(plan: Plan, chain: Chain, number: int | None) -> Iterator[_PanelNotes]:
    title = Style.merged(chain.records).title
    name = number and (f"the panel “{title}”" if title else f"panel {number}")
    for account in Account.of_each(chain, claims_within(plan, chain)):
        stages, count = account.drawn.stages, len(account.written.stages)
        written = [note for stage in account.written.stages for note in _of_stage(stage)]
        if added := [note for stage in stages[count:] for note in _of_stage(stage)]:
            added[0] = f"for display, {added[0]}"
        choices = ", ".join(account.variant.titles.values())
        yield _PanelNotes(
            f"{name} ({choices})" if name and choices else name or f"the panel “{choices}”",
            [*_of_data(account.drawn, account.variant), *written, *added, *_of_drawing(account)],
        )


def _of_data(run: Run, variant: Variant) -> Iterator[str]:
    roles, rows = run.context.roles, counted(run.profile.rows(), "row")
    is_of_features = reads_features(variant.records) and bool(roles.features)
    if not is_of_features:
        yield f"the data had {rows}"
    elif roles.rule == "distances":
        yield f"the data were the distances between {rows}"
    else:
        is_few = len(roles.features) <= _MAX_NAMED and not run.profile.data.bare
        names = f" ({listing(roles.features, _MAX_NAMED, quote=False)})" * is_few
        yield f"the data had {rows} of {counted(len(roles.features), 'feature')}{names}"
    yield from run.profile.data.notes
    yield from role_notes(run) if is_of_features else ()


def _of_stage(stage: Stage) -> Iterator[str]:
    """The step's procedure with its settings, and then whatever its notes add to that."""
    step, notes = stage.step, stage.notes()
    is_users = not type(step).__module__.startswith("hdgram.")
    if procedure := step.procedure or (f"the step “{step.verb}” was applied" if is_users else ""):
        yield (done := _filled(procedure, stage))
        said = words_in([done])
        notes = [
            note
            for note in notes
            if not (_restates(note) or step.selects_rows or words_in([brief(note)]) <= said)
        ]
    yield from stage.outcome.details
    yield from notes


def _restates(note: str) -> bool:
    """Whether it only names a method and its settings, as a title might."""
    return type(note) is Phrase or (isinstance(note, Phrase) and bool(note.gists))


def _filled(procedure: str, stage: Stage) -> str:
    settings = stage.step.settings() | stage.outcome.fit.settings()
    named = {field for _, field, _, _ in string.Formatter().parse(procedure) if field}
    values = {name: settings[name] if name in settings else _FACTS[name](stage) for name in named}
    done = procedure.format_map({name: value_words(name, own) for name, own in values.items()})
    rest = _listed({name: own for name, own in settings.items() if name not in named})
    return f"{done}, with {rest}" if rest else done


def _listed(settings: Mapping[str, Any]) -> str:
    def assigned(name: str, value: Any) -> str:
        if isinstance(value, tuple) and len(value) > 1:
            return f"{option_words(name)} = ({', '.join(value_words(name, own) for own in value)})"
        return f"{option_words(name)} = {value_words(name, value)}"

    given = (item for item in settings.items() if item[0] not in _LOOKS)
    return joined([assigned(n, own) for n, own in given if own is not None and value_words(n, own)])


def _of_drawing(account: Account) -> Iterator[str]:
    """The settings of the marks and views, and what they found."""
    records = account.variant.records
    for record in records:
        if isinstance(record, Mark | View) and (settings := _listed(record.settings())):
            yield f"the drawing of the {record.verb.replace('_', ' ')} used {settings}"
    if any(record.is_channel or isinstance(record, Mark | View) for record in records):
        yield from account.drawing_notes()


def _merged(panels: Sequence[_PanelNotes]) -> Iterator[str]:
    """What the panels share is said once, before and after what each has of its own."""
    first = _shared([own.notes for own in panels])
    rests = [own.notes[len(first) :] for own in panels]
    last = _shared([rest[::-1] for rest in rests])[::-1]
    branches: dict[str, list[_PanelNotes]] = {}
    for own, rest in zip(panels, rests, strict=True):
        if middle := rest[: len(rest) - len(last)]:
            branches.setdefault(middle[0], []).append(_PanelNotes(own.name, middle))
    yield from first
    for branch in branches.values():
        yield from _for(branch, list(_merged(branch)))
    yield from _for(panels, last) if last else ()


def _shared(lists: Sequence[Sequence[str]]) -> list[str]:
    shared = []
    for each in zip(*lists, strict=False):
        if len(set(each)) > 1:
            break
        shared.append(each[0])
    return shared


def _for(panels: Sequence[_PanelNotes], notes: Sequence[str]) -> list[str]:
    return [f"in {joined([own.name for own in panels])}, {notes[0]}", *notes[1:]]


def _software(every: Sequence[Chain]) -> str:
    values = (
        value
        for chain in every
        for record in chain.records
        for name in record.options
        for value in record.values(name)
    )
    modules = {type(v).__module__.partition(".")[0] for v in values if Estimator().accepts(v)}
    known = metadata.packages_distributions() if modules - {"sklearn"} else {}
    others = sorted({name for module in modules - {"sklearn"} for name in known.get(module, ())})
    versions = [f"{name} {metadata.version(name)}" for name in (*_LIBRARIES, *others)]
    seeds = [str(chain.seed) for chain in every]
    seeded = f"seeds {joined(seeds)}, in that order" if len(set(seeds)) > 1 else f"seed {seeds[0]}"
    return (
        f"the analysis used hdgram {metadata.version('hdgram')} on Python "
        f"{platform.python_version()}, with {joined(versions)}, and the random {seeded}"
    )
