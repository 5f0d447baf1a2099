"""`hdgram plot`: a chain, written as flags."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import hdgram
from hdgram.cli.advice import Advice
from hdgram.cli.calls import call, given_in, require_used
from hdgram.cli.saving import SAVE, Dpi, Font, FontSize, Fps, Output, Scale, Width, prepare_to_write
from hdgram.errors import HdgramError
from hdgram.spec.steps import Imputer, Metric, Reducer, Scaler

Names = list[str] | None
_READ, _STEPS, _DRAW = "Reading the file", "Steps, which run in this order", "Drawing"
_HD = call(
    "hd", "features", "exclude", "seed", "separator", "decimal", "header", "missing", "encoding",
    "date_format", "sheet", "variable", "layer", "transpose", asked_by=["file"],
)  # fmt: skip
_REDUCING = ("dims", "metric", "perplexity", "ordinal")
_STYLING = ("title", "caption", "theme", "font", "font_size")
#: In the order that they join the chain.
_VERBS = (
    call("filter", expr="filter"),
    call("sample", n="sample"),
    call("vectorize", column="vectorize", method="vectorize_method"),
    call("impute", method="impute"),
    call("normalize", method="normalize"),
    call("select", "rank", top="select"),
    call("reduce", dims="pca", asked_by=["pca"], is_main=False),
    call("align", "on", by="align", method="align_method"),
    call("cluster", "k", "resolution", method="cluster"),
    call("neighbors", k="neighbors"),
    call("reduce", *_REDUCING, method="reduce", asked_by=["reduce", *_REDUCING]),
    call("test", by="test"),
    call("color", "palette", column="color"),
    call("shape", column="shape"),
    call("size", column="size"),
    call("label", "markers", "words", column="label"),
    call("facet", column="facet"),
    call("xy", unnamed="xy"),
    call("xy", x="embedding", asked_by=["embedding"], is_main=False),
    call("tour", kind="tour"),
    call("style", *_STYLING, asked_by=_STYLING),
    call("tooltip", unnamed="tooltip"),
    call("search", unnamed="search"),
    call("ellipse"),
    call("hull"),
    call("violin"),
    call("axes", asked_by=["biplot"], is_main=False),
    call("axes", columns="axes"),
    call("heatmap", "dots", by="heatmap"),
    call("loadings"),
    call("scree"),
    call("lines", "by", "on"),
    call("animate", "by", "on"),
    call("spin"),
    call("brush"),
)
CALLS = (_HD, *_VERBS, SAVE)


def _option(text: str, panel: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=text, rich_help_panel=panel, metavar=metavar, show_default=False)


def _switch(name: str, text: str, panel: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel, metavar="")


def _choices(literal: Any) -> str:
    return f"{', '.join(get_args(literal))}."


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
    no_header: Annotated[bool, _switch("--no-header", "The first row is data.", _READ)] = False,
    missing: Annotated[
        Names, _option("Another spelling of a gap, such as -999.", _READ, "TEXT")
    ] = None,
    encoding: Annotated[str | None, _option("Such as cp1251.", _READ)] = None,
    date_format: Annotated[str | None, _option("Such as %d/%m/%Y.", _READ, "FORMAT")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.", _READ)] = None,
    variable: Annotated[str | None, _option("The table, in a file of several.", _READ)] = None,
    layer: Annotated[str | None, _option("The layer of an h5ad file.", _READ)] = None,
    transpose: Annotated[bool, _switch("--transpose", "Each row is a feature.", _READ)] = False,
    filter: Annotated[
        str | None, _option('Keep rows where this holds, as in "mass > 4000".', _STEPS, "SQL")
    ] = None,
    sample: Annotated[int | None, _option("Keep this many random rows.", _STEPS, "N")] = None,
    vectorize: Annotated[
        str | None, _option("Make the features from this text.", _STEPS, "COLUMN")
    ] = None,
    vectorize_method: Annotated[
        str | None, _option("tfidf, count, lda, nmf or embed.", _STEPS, "METHOD")
    ] = None,
    impute: Annotated[Names, _option(_choices(Imputer), _STEPS, "METHOD")] = None,
    normalize: Annotated[Names, _option(_choices(Scaler), _STEPS, "METHOD")] = None,
    select: Annotated[int | None, _option("Keep this many top features.", _STEPS, "N")] = None,
    rank: Annotated[str | None, _option("For --select: variance or dispersion.", _STEPS)] = None,
    pca: Annotated[
        int | None, _option("Go on with this many principal components.", _STEPS, "N")
    ] = None,
    align: Annotated[
        Names, _option("Put the groups of this column in a common space.", _STEPS, "COLUMN")
    ] = None,
    align_method: Annotated[
        str | None,
        _option("hyper or srm for paths in time, harmony for batches.", _STEPS, "METHOD"),
    ] = None,
    cluster: Annotated[
        str | None,
        _option(
            "Add the column cluster, by leiden, kmeans, gmm, hdbscan, agglomerative or spectral. "
            "A number asks k-means for so many.",
            _STEPS,
            "METHOD",
        ),
    ] = None,
    k: Annotated[int | None, _option("How many clusters.", _STEPS, "N")] = None,
    resolution: Annotated[
        float | None, _option("For leiden. Higher finds more clusters.", _STEPS, "N")
    ] = None,
    neighbors: Annotated[
        int | None, _option("A click in a page lists this many nearest rows.", _STEPS, "N")
    ] = None,
    reduce: Annotated[
        Names, _option(f"{_choices(Reducer)} Repeat to compare.", _STEPS, "METHOD")
    ] = None,
    dims: Annotated[int | None, _option("How many dimensions to reduce to.", _STEPS, "N")] = None,
    metric: Annotated[Names, _option(f"For --reduce: {_choices(Metric)}", _STEPS)] = None,
    perplexity: Annotated[
        list[float] | None, _option("For t-SNE. Repeat to compare.", _STEPS, "N")
    ] = None,
    ordinal: Annotated[
        bool, _switch("--ordinal", "For mds: keep only the order of distances.", _STEPS)
    ] = False,
    test: Annotated[
        str | None, _option("Test whether its groups differ, by PERMANOVA.", _STEPS, "COLUMN")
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
    markers: Annotated[
        int | None, _option("Name each group of --label by so many features.", _DRAW, "N")
    ] = None,
    words: Annotated[
        str | None, _option("Name each group of --label from this text.", _DRAW, "COLUMN")
    ] = None,
    tooltip: Annotated[
        Names, _option("Show this column under the pointer.", _DRAW, "COLUMN")
    ] = None,
    search: Annotated[
        Names, _option("Give a page a box that searches this.", _DRAW, "COLUMN")
    ] = None,
    facet: Annotated[str | None, _option("One plot per category.", _DRAW, "COLUMN")] = None,
    xy: Annotated[tuple[str, str] | None, _option("Draw these two columns.", _DRAW, "X Y")] = None,
    embedding: Annotated[
        str | None, _option("Draw this stored map, such as X_umap.", _DRAW)
    ] = None,
    tour: Annotated[str | None, _option("grand, little, local or guided.", _DRAW, "KIND")] = None,
    ellipse: Annotated[bool, _switch("--ellipse", "Outline each colour's rows.", _DRAW)] = False,
    hull: Annotated[bool, _switch("--hull", "The same, by their convex hull.", _DRAW)] = False,
    violin: Annotated[bool, _switch("--violin", "For --xy with categories.", _DRAW)] = False,
    biplot: Annotated[
        bool, _switch("--biplot", "The strongest loadings as arrows.", _DRAW)
    ] = False,
    axes: Annotated[Names, _option("Fit this column as an arrow.", _DRAW, "COLUMN")] = None,
    heatmap: Annotated[
        str | None, _option("Each group's mean of each feature.", _DRAW, "COLUMN")
    ] = None,
    dots: Annotated[bool, _switch("--dots", "Make --heatmap a dot plot.", _DRAW)] = False,
    loadings: Annotated[
        bool, _switch("--loadings", "What the components are made of.", _DRAW)
    ] = False,
    scree: Annotated[bool, _switch("--scree", "What each further dimension keeps.", _DRAW)] = False,
    brush: Annotated[bool, _switch("--brush", "Let a page's reader select rows.", _DRAW)] = False,
    lines: Annotated[bool, _switch("--lines", "Join rows in time order.", _DRAW)] = False,
    animate: Annotated[bool, _switch("--animate", "Play through time.", _DRAW)] = False,
    spin: Annotated[bool, _switch("--spin", "Turn a 3-D view.", _DRAW)] = False,
    by: Annotated[Names, _option("The groups, for --lines and --animate.", _DRAW, "COLUMN")] = None,
    on: Annotated[
        Names, _option("The time, for --align, --lines and --animate.", _DRAW, "COLUMN")
    ] = None,
    title: Annotated[str | None, _option("Above the chart.", _DRAW, "TEXT")] = None,
    caption: Annotated[
        str | None, _option("In place of the one beneath it.", _DRAW, "TEXT")
    ] = None,
    theme: Annotated[str | None, _option("light or dark.", _DRAW)] = None,
    font: Font = None,
    font_size: FontSize = None,
    methods: Annotated[
        bool, _switch("--methods", "Also print what was done, as a paragraph for a paper.", _DRAW)
    ] = False,
    width: Width = None,
    dpi: Dpi = None,
    scale: Scale = None,
    fps: Fps = 25,
) -> None:
    """Draw a table. For example: hdgram plot data.csv --reduce tsne --color species -o fig.png"""
    given = given_in(locals())
    if xy and embedding:
        raise HdgramError("--xy and --embedding both say where the rows go. Drop one.")
    if cluster and cluster.isdecimal():
        if k is not None:
            raise HdgramError("--cluster and --k both give the number of clusters. Drop one.")
        given |= {"cluster": "kmeans", "k": int(cluster)}
    if no_header:
        given["header"] = False
    require_used(_VERBS, given)
    prepare_to_write(output, file)
    with Advice(CALLS, given).applied():
        spec = hdgram.hd(file, **_HD.options(given))
        for verb in _VERBS:
            spec = verb.after(spec, given) if verb.is_in(given) else spec
        print(spec.save(output, **SAVE.options(given)))
        if methods:
            print(spec.methods())
