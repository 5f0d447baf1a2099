"""The text of docs/reference.md, from the docstrings."""

import inspect
import re

import hdgram
from hdgram import datasets, shapes, spec
from hdgram.records import registry
from hdgram.records.record import REQUIRED
from hdgram.spec.fitted import Fitted

SECTIONS = {
    "Steps": (spec.StepVerbs, spec.ModelVerbs, spec.TimeVerbs),
    "Channels": (spec.DrawingVerbs,),
    "Marks": (spec.MarkVerbs,),
    "Views": (spec.ViewVerbs,),
    "Dimension space": (spec.DimensionVerbs,),
    "Charts": (spec.Chart,),
    "Tables": (spec.TableOutputs,),
    "A fit": (Fitted,),
}
INTRO = """# Reference

Generated from the docstrings by `python -m scripts.refresh`. The examples assume
`import hdgram, numpy as np` and `from hdgram import datasets, hd, shapes`.
"""


def documented() -> dict[str, list[object]]:
    members = {
        title: [
            m for owner in owners for name, m in vars(owner).items() if not name.startswith("_")
        ]
        for title, owners in SECTIONS.items()
    }
    return {"Starting": [hdgram.hd, hdgram.read, hdgram.load], **members}


def _call(function) -> str:
    if isinstance(function, property):
        return function.fget.__name__
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return f"{function.__name__}{inspect.Signature(bare)}"


def _table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    lines = [head, ("---",) * len(head), *rows]
    return [*(f"| {' | '.join(line)} |" for line in lines), ""] if rows else []


def _methods(verb: str) -> list[str]:
    """The registered methods of a verb, each with its own options and their defaults."""
    rows = []
    for name, method in registry.registered(verb).items():
        options = (
            f"`{option}`" if own.default in (None, REQUIRED) else f"`{option}={own.default!r}`"
            for option, own in method.options.items()
        )
        rows.append((f"`{name}`", method.label, ", ".join(options)))
    return _table(("Method", "Is", "Options"), rows)


def _choices(verb: str) -> list[str]:
    """Every name that each of a verb's options takes, other than those in `_methods`."""
    record, rows = registry.registered().get(verb), []
    for option, own in sorted(record.every_option().items()) if record else ():
        names = dict.fromkeys(_names_in(own.kind.schema()))
        if names and not (option == "method" and names.keys() == registry.registered(verb).keys()):
            listed = registry.registered(verb) if option == "method" else ()
            shown = ", ".join(f"`{name}`" for name in names if name not in listed)
            rows.append((f"`{option}`", f"{shown}, or a method above" if listed else shown))
    return _table(("Option", "Takes the names"), rows)


def _names_in(schema: dict) -> list[str]:
    parts = [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return [*schema.get("enum", ()), *(name for part in parts for name in _names_in(part))]


def reference() -> str:
    parts = [INTRO]
    for title, members in documented().items():
        parts.append(f"## {title}\n")
        for member in members:
            call = _call(member)
            text = re.sub(r"(?s)(>>> .*)", r"```pycon\n\1\n```", inspect.getdoc(member))
            name = call.partition("(")[0]
            parts += [f"### {name}\n\n`{call}`\n\n{text}\n", *_methods(name), *_choices(name)]
    makers = {
        "hdgram.datasets": [getattr(datasets, name) for name in datasets.__all__],
        "hdgram.shapes": [f for f in vars(shapes).values() if hasattr(f, "__wrapped__")],
    }
    for title, functions in makers.items():
        rows = [(f"`{_call(f)}`", " ".join(f.__doc__.split())) for f in functions]
        parts += [f"## {title}\n", *_table(("Call", "Table"), rows)]
    return "\n".join(parts)
