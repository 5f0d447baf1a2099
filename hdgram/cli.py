"""The `hdgram` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hdgram import HdgramError, datasets, hd

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def about() -> None:
    """Draw high-dimensional data."""


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder to write to.")] = Path(
        "hdgram-demo"
    ),
) -> None:
    """Write an animation of aligned subjects and a t-SNE of digits. Needs no network."""
    output.mkdir(parents=True, exist_ok=True)
    subjects = (
        hd(datasets.subjects()).impute().reduce("tsne").align(by="subject").color("group").animate()
    )
    digits = hd(datasets.digits()).reduce("tsne").color("digit").label("digit")
    print(subjects.style("Eight subjects, aligned").save(output / "subjects.html").resolve())
    print(digits.style("Handwritten digits").save(output / "digits.png").resolve())


def main() -> None:
    try:
        app()
    except (HdgramError, OSError) as error:
        sys.exit(f"hdgram: {' '.join(str(error).split())}")
