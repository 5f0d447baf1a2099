"""The text of docs/reference.md, from the docstrings."""

import inspect
import re

import hdgram
from hdgram import datasets, shapes, spec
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


def reference() -> str:
    parts = [INTRO]
    for title, members in documented().items():
        parts.append(f"## {title}\n")
        for member in members:
            call = _call(member)
            text = re.sub(r"(?s)(>>> .*)", r"```pycon\n\1\n```", inspect.getdoc(member))
            parts.append(f"### {call.partition('(')[0]}\n\n`{call}`\n\n{text}\n")
    makers = {
        "hdgram.datasets": [getattr(datasets, name) for name in datasets.__all__],
        "hdgram.shapes": [f for f in vars(shapes).values() if hasattr(f, "__wrapped__")],
    }
    for title, functions in makers.items():
        rows = (f"| `{_call(f)}` | {' '.join(f.__doc__.split())} |" for f in functions)
        parts += [f"## {title}\n", "| Call | Table |", "|---|---|", *rows, ""]
    return "\n".join(parts)
