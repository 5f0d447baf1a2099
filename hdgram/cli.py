"""The `hdgram` command."""

import atexit
import gc
import io
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import hdgram
from hdgram.errors import HdgramError
from hdgram.render.stills import prepare_for

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _option(text: str, panel: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=text, rich_help_panel=panel, metavar=metavar, show_default=False)


Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        help="The file to write: .html, .png, .svg, .pdf, .json, .gif, .mp4 or .hd.json.",
    ),
]
Names = list[str] | None
_READ, _STEPS, _DRAW = "Reading the file", "Steps, which run in this order", "Drawing"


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
        .animate()
    )
    digits = hdgram.hd(hdgram.datasets.digits()).reduce("tsne").color("digit").label("digit")
    print(subjects.style("Eight subjects, aligned").save(output / "subjects.html").resolve())
    print(digits.style("Handwritten digits").save(output / "digits.png").resolve())


@app.command()
def plot(
    file: Annotated[
        Path,
        typer.Argument(
            help="Delimited text, a workbook, Parquet, h5ad, or any file that hd reads."
        ),
    ],
    output: Output,
    features: Annotated[
        Names, _option("A feature. Repeat for each; the default is the numeric columns.", _READ)
    ] = None,
    exclude: Annotated[
        Names, _option("A column that is no feature. Repeat for more.", _READ)
    ] = None,
    separator: Annotated[str | None, _option("The character between cells.", _READ, "CHAR")] = None,
    decimal: Annotated[str | None, _option("The decimal mark: . or ,", _READ, "CHAR")] = None,
    header: Annotated[
        list[int] | None, _option("How many rows stand above the header.", _READ, "N")
    ] = None,
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data.", rich_help_panel=_READ)
    ] = False,
    missing: Annotated[
        Names, _option("Another spelling of a gap, such as -999.", _READ, "TEXT")
    ] = None,
    encoding: Annotated[str | None, _option("Such as cp1251.", _READ)] = None,
    date_format: Annotated[str | None, _option("Such as %d/%m/%Y.", _READ, "FORMAT")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.", _READ)] = None,
    variable: Annotated[str | None, _option("The table, in a file of several.", _READ)] = None,
    layer: Annotated[str | None, _option("The layer of an h5ad file.", _READ)] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Each row is a feature.", rich_help_panel=_READ)
    ] = False,
    filter: Annotated[
        str | None, _option('Keep rows where this holds, as in "mass > 4000".', _STEPS, "SQL")
    ] = None,
    sample: Annotated[int | None, _option("Keep this many random rows.", _STEPS, "N")] = None,
    impute: Annotated[
        Names, _option("auto, gaussian, ppca, knn, mean, ...", _STEPS, "METHOD")
    ] = None,
    normalize: Annotated[
        Names, _option("zscore, unit, robust, auto, ...", _STEPS, "METHOD")
    ] = None,
    align: Annotated[
        Names, _option("Hyperalign the groups of this column.", _STEPS, "COLUMN")
    ] = None,
    cluster: Annotated[
        int | None, _option("Add `cluster` by k-means, with this many.", _STEPS, "K")
    ] = None,
    reduce: Annotated[
        Names, _option("pca, tsne, mds, umap, ... Repeat to compare.", _STEPS, "METHOD")
    ] = None,
    dims: Annotated[int | None, _option("How many dimensions to reduce to.", _STEPS, "N")] = None,
    metric: Annotated[Names, _option("euclidean, cosine, jensenshannon, ...", _STEPS)] = None,
    perplexity: Annotated[
        list[float] | None, _option("For t-SNE. Repeat to compare.", _STEPS, "N")
    ] = None,
    seed: Annotated[int, _option("For every random step.", _STEPS, "N")] = 0,
    color: Annotated[
        Names, _option("Colour by this column. Repeat to compare.", _DRAW, "COLUMN")
    ] = None,
    palette: Annotated[str | None, _option("A Vega, matplotlib or seaborn palette.", _DRAW)] = None,
    shape: Annotated[str | None, _option("A symbol for each category.", _DRAW, "COLUMN")] = None,
    size: Annotated[str | None, _option("Area by this column.", _DRAW, "COLUMN")] = None,
    label: Annotated[
        str | None, _option("Write this column beside the points.", _DRAW, "COLUMN")
    ] = None,
    tooltip: Annotated[
        Names, _option("Show this column under the pointer.", _DRAW, "COLUMN")
    ] = None,
    facet: Annotated[str | None, _option("One plot per category.", _DRAW, "COLUMN")] = None,
    xy: Annotated[tuple[str, str] | None, _option("Draw these two columns.", _DRAW, "X Y")] = None,
    embedding: Annotated[
        str | None, _option("Draw this stored map, such as X_umap.", _DRAW)
    ] = None,
    tour: Annotated[str | None, _option("grand, little, local or guided.", _DRAW, "KIND")] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Join rows in time order.", rich_help_panel=_DRAW)
    ] = False,
    animate: Annotated[
        bool, typer.Option("--animate", help="Play through time.", rich_help_panel=_DRAW)
    ] = False,
    spin: Annotated[
        bool, typer.Option("--spin", help="Turn a 3-D view.", rich_help_panel=_DRAW)
    ] = False,
    by: Annotated[Names, _option("The groups, for --lines and --animate.", _DRAW, "COLUMN")] = None,
    on: Annotated[
        Names, _option("The time, for --align, --lines and --animate.", _DRAW, "COLUMN")
    ] = None,
    title: Annotated[str | None, _option("Above the chart.", _DRAW, "TEXT")] = None,
    theme: Annotated[str | None, _option("light or dark.", _DRAW)] = None,
) -> None:
    """Draw a table. For example: hdgram plot data.csv --reduce tsne --color species -o fig.png"""
    if output.resolve() == file.resolve():
        raise HdgramError(f"{output} is the data file itself. Choose another name for -o.")
    if xy and embedding:
        raise HdgramError("--xy and --embedding both say where the rows go. Drop one.")
    uses = {
        "--palette": (palette, color, "--color"),
        "--by": (by, lines or animate, "--lines or --animate"),
        "--on": (on, lines or animate or align, "--align, --lines or --animate"),
    }
    for name, (given, is_used, users) in uses.items():
        if given and not is_used:
            raise HdgramError(f"{name} applies only with {users}.")
    prepare_for(output.suffix)
    reading = _given(
        separator=separator,
        decimal=decimal,
        header=False if no_header else header,
        missing=missing,
        encoding=encoding,
        date_format=date_format,
        sheet=sheet,
        variable=variable,
        layer=layer,
        transpose=transpose,
    )
    spec = hdgram.hd(file, features, exclude=exclude, seed=seed, **reading)
    keys = _given(by=by, on=on)
    calls = {
        "filter": _given(expr=filter),
        "sample": _given(n=sample),
        "impute": _given(method=_one(impute)),
        "normalize": _given(method=_one(normalize)),
        "align": _given(by=align, on=align and on),
        "cluster": _given(k=cluster),
        "reduce": _given(
            method=_one(reduce), dims=dims, metric=_one(metric), perplexity=_one(perplexity)
        ),
        "color": _given(column=_one(color), palette=color and palette),
        "shape": _given(column=shape),
        "size": _given(column=size),
        "label": _given(column=label),
        "facet": _given(column=facet),
        "xy": dict(zip("xy", xy or (), strict=False)) or _given(x=embedding),
        "tour": _given(kind=tour),
        "style": _given(title=title, theme=theme),
    }
    for verb, options in calls.items():
        spec = getattr(spec, verb)(**options) if options else spec
    spec = spec.tooltip(*tooltip) if tooltip else spec
    spec = spec.lines(**keys) if lines else spec
    spec = spec.animate(**keys) if animate else spec
    print((spec.spin() if spin else spec).save(output))


@app.command()
def render(
    spec: Annotated[Path, typer.Argument(help="A .hd.json file.")],
    output: Output,
    data: Annotated[
        Path | None, typer.Option(help="Apply the spec to this file instead of its own data.")
    ] = None,
    scale: Annotated[float | None, typer.Option(help="Pixels per point.")] = None,
    fps: Annotated[float, typer.Option(help="Frames a second, for .gif and .mp4.")] = 25,
) -> None:
    """Draw a saved spec. For example: hdgram render fig.hd.json -o fig.svg"""
    if data and output.resolve() == data.resolve():
        raise HdgramError(f"{output} is the data file itself. Choose another name for -o.")
    prepare_for(output.suffix)
    print(hdgram.load(spec, data).save(output, scale=scale, fps=fps))


@app.command()
def gallery(
    names: Annotated[
        Names, typer.Argument(help="Build only these examples.", show_default=False)
    ] = None,
    output: Folder = Path("site"),
) -> None:
    """Build the gallery as a site that works offline."""
    from hdgram.gallery.site import build_site

    print(build_site(output, names or ()).resolve())


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _one(values: list[Any] | None) -> Any:
    """An option given once is a value, and one given more often is a comparison."""
    return values[0] if values and len(values) == 1 else values


def main() -> None:
    def one_line(message: object, *_: Any, **__: Any) -> None:
        print(f"hdgram: warning: {message}", file=sys.stderr)

    warnings.showwarning = one_line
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
