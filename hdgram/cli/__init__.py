"""The `hdgram` command."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

import hdgram
from hdgram.cli.advice import Advice
from hdgram.cli.calls import call, given_in
from hdgram.cli.plotting import Names, plot
from hdgram.cli.saving import SAVE, Dpi, Font, FontSize, Fps, Output, Scale, Width, prepare_to_write
from hdgram.errors import HdgramError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]


@app.callback()
def about() -> None:
    """Draw high-dimensional data."""


@app.command()
def demo(output: Folder = Path("hdgram-demo")) -> None:
    """Write an animation of aligned subjects and a t-SNE of digits. Needs no network."""
    output.mkdir(parents=True, exist_ok=True)
    subjects = (
        hdgram.hd(hdgram.datasets.subjects())
        .impute()
        .reduce("tsne")
        .align(by="subject")
        .color("group")
        .animate(tail=100)
    )
    digits = hdgram.hd(hdgram.datasets.digits()).reduce("tsne").color("digit").label("digit")
    print(subjects.style("Eight subjects, aligned").save(output / "subjects.html").resolve())
    print(digits.style("Handwritten digits").save(output / "digits.png").resolve())


app.command()(plot)


@app.command()
def render(
    spec: Annotated[Path, typer.Argument(help="A .hd.json file.")],
    output: Output,
    data: Annotated[
        Path | None, typer.Option(help="Apply the spec to this file instead of its own data.")
    ] = None,
    font: Font = None,
    font_size: FontSize = None,
    width: Width = None,
    dpi: Dpi = None,
    scale: Scale = None,
    fps: Fps = 25,
) -> None:
    """Draw a saved spec. For example: hdgram render fig.hd.json -o fig.svg"""
    given = given_in(locals())
    prepare_to_write(output, data)
    styling = call("style", "font", "font_size", asked_by=["font", "font_size"])
    with Advice([call("load", "data"), styling, SAVE], given).applied():
        chart = hdgram.load(spec, data)
        chart = styling.after(chart, given) if styling.is_in(given) else chart
        print(chart.save(output, **SAVE.options(given)))


@app.command()
def gallery(
    names: Annotated[
        Names, typer.Argument(help="Build only these examples.", show_default=False)
    ] = None,
    output: Folder = Path("site"),
) -> None:
    """Build the gallery as a site that works offline. With the extra `site`, it has the manual."""
    from hdgram.gallery.site import build_site

    print(build_site(output, names or ()).resolve())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot encode every path
        sys.stdout.reconfigure(errors="backslashreplace")
    # Every file is closed by then, and collecting what numba loads takes a fifth of a second.
    atexit.register(gc.freeze)
    try:
        sys.exit(app(standalone_mode=False))
    except (HdgramError, OSError) as error:
        sys.exit(f"hdgram: {' '.join(str(error).split())}")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's errors of usage have this
            raise
        if message := " ".join(error.format_message().split()):
            print(f"hdgram: {message} See --help.", file=sys.stderr)
        sys.exit(2)
