"""The flags that `plot` and `render` share, for the file that they write."""

from pathlib import Path
from typing import Annotated

import typer

from hdgram.cli.calls import call
from hdgram.errors import HdgramError
from hdgram.render.files import SUFFIXES
from hdgram.render.stills import prepare_for

SAVE = call("save", "width", "dpi", "scale", "fps", asked_by=["output"])
Output = Annotated[
    Path, typer.Option("--output", "-o", help=f"The file to write: {', '.join(SUFFIXES)}.")
]
_PANEL = "The file"
Font = Annotated[str | None, typer.Option(help="For all text.", rich_help_panel=_PANEL)]
FontSize = Annotated[
    float | None, typer.Option(help="In points: 11, or 7 with --width.", rich_help_panel=_PANEL)
]
Width = Annotated[
    str | None,
    typer.Option(help="For print: the whole figure's, such as 89mm.", rich_help_panel=_PANEL),
]
Dpi = Annotated[
    float | None, typer.Option(help="For print: pixels an inch.", rich_help_panel=_PANEL)
]
Scale = Annotated[float | None, typer.Option(help="Pixels per point.", rich_help_panel=_PANEL)]
Fps = Annotated[
    float, typer.Option(help="For .gif and .mp4: frames a second.", rich_help_panel=_PANEL)
]


def prepare_to_write(output: Path, data: Path | None) -> None:
    if data and output.resolve() == data.resolve():
        raise HdgramError(f"{output} is the data file itself. Choose another name for -o.")
    prepare_for(output.suffix)
