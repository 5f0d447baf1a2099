"""What can be done with anything that draws: compose it, style it, show it and save it."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from hdgram.render.files import checked_path, replacing
from hdgram.render.paper import Output
from hdgram.render.stills import as_json, prepare_for
from hdgram.scene.composition import Composition, Plan, chains
from hdgram.spec.base import Verbs

if TYPE_CHECKING:
    from hdgram.scene.model import Scene


class Chart(Verbs):
    _plan: Plan

    def __or__(self, other: Chart) -> Layout:
        """Set two charts side by side."""
        if not isinstance(other, Chart):
            return NotImplemented
        return Layout(Composition.of(self._plan, "|", other._plan))

    def __and__(self, other: Chart) -> Layout:
        """Set one chart above another."""
        if not isinstance(other, Chart):
            return NotImplemented
        return Layout(Composition.of(self._plan, "&", other._plan))

    def pipe[T](self, function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
        """Call `function(spec, …)`, so that verbs which you often use together read as one.

        >>> def mapped(spec, column):
        ...     return spec.normalize().reduce().color(column)
        >>> chart = hd(datasets.wine()).pipe(mapped, "cultivar").ellipse()
        """
        return function(self, *arguments, **options)

    def brush(self) -> Self:
        """Let the reader drag a rectangle in any panel, and mark the same rows in all of them.

        >>> iris = hd(datasets.iris()).color("species")
        >>> chart = (iris | iris.xy("petal_length", "petal_width")).brush()
        """
        return self._then("brush", locals())

    def style(
        self,
        title: str | None = None,
        width: float | None = None,
        height: float | None = None,
        theme: Literal["light", "dark"] | None = None,
        *,
        subtitle: str | None = None,
        caption: str | bool | None = None,
        alt: str | None = None,
        font: str | None = None,
        font_size: float | None = None,
        tags: Literal["a", "A", "1"] | None = None,
        legend: bool | None = None,
        columns: int | None = None,
        x_title: str | None = None,
        y_title: str | None = None,
        z_title: str | None = None,
        x_limits: tuple[Any, Any] | None = None,
        y_limits: tuple[Any, Any] | None = None,
        equal: bool | None = None,
        azimuth: float | None = None,
        elevation: float | None = None,
        zoom: float | None = None,
        raster: bool | None = None,
        max_points: int | None = None,
    ) -> Self:
        """Set the look of the chart. Later calls add to earlier ones.

        `width` and `height` are those of one plot, and `columns` is the number of panels to a row.
        `caption` replaces the account of what was done, or if False hides it. `alt` replaces the
        text for screen readers. `font`, `font_size` (in points) and `tags`, the first of the
        panels' letters, hold for the whole figure.
        `equal` puts all axes on one scale, as is the default for embeddings. `azimuth` and
        `elevation`, in degrees, and `zoom` set a cube's camera. Past `max_points` rows, a still
        chart draws a `raster` and a moving one a sample, except in a page, which holds them all.

        >>> chart = hd(datasets.iris()).color("species").style("Irises", width=300, theme="dark")
        """
        return self._then("style", locals())

    def to_dict(self) -> dict[str, Any]:
        """The chart as Vega-Lite, with its data inline as records, which Streamlit takes too.

        >>> hd(datasets.iris()).to_dict()["$schema"]
        'https://vega.github.io/schema/vega-lite/v5.json'
        """
        from hdgram.render.vega import to_vega_lite

        return to_vega_lite(self._scene(), as_csv=False)

    def to_json(self, indent: int | None = None) -> str:
        """The chart as Vega-Lite JSON, which plays under vega-embed on any site.

        >>> text = hd(datasets.iris()).to_json()
        """
        from hdgram.render.vega import to_vega_lite

        return as_json(to_vega_lite(self._scene()), indent)

    def to_html(self) -> str:
        """The page that `save("chart.html")` writes, in which every row can be explored.

        >>> hd(datasets.iris()).to_html()[:15]
        '<!doctype html>'
        """
        from hdgram.render.page import as_page

        return as_page(self._scene(live=True))

    def to_altair(self) -> Any:
        """The chart as an Altair object, for changes that hdgram has no verb for.

        A still, light chart takes Altair's theme, and can be composed with other Altair charts.

        >>> changed = hd(datasets.iris()).to_altair().configure_axis(grid=True)
        """
        from hdgram.render.vega.altair import to_altair

        return to_altair(self._scene())

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        width: str | None = None,
        dpi: float | None = None,
        scale: float | None = None,
        fps: float = 25,
    ) -> Path:
        """Write the file that the suffix names, and return its path. A failure spoils no file.

        `.html` works offline. `.json` is Vega-Lite. `.svg`, `.pdf`, `.png` and `.tiff` are stills,
        and `.gif` and `.mp4` play at `fps`. `scale` is pixels per point: 2, or 1 for a GIF.
        For print, `width` is that of the whole still, in mm, cm, in or pt. It is laid out to fit,
        with text of 7 points, and pixels at `dpi`, which is 300.
        `.hd.json` is the spec itself, which `hdgram.load` reads. Of data in memory, it holds
        the columns that the chain reads.

        >>> hd(datasets.iris()).color("species").save("iris.pdf", width="89mm").name
        'iris.pdf'
        """
        target = checked_path(path)
        output = Output.checked(target.suffix.lower(), width=width, dpi=dpi, scale=scale, fps=fps)
        if not target.name.lower().endswith(".hd.json"):
            prepare_for(target.suffix)
            from hdgram.render.export import save

            self._attempt(lambda: save(self._plan, target, output))
            return target
        from hdgram.serialize.write import as_spec_file

        with replacing(target) as draft:
            draft.write_text(
                self._attempt(lambda: as_spec_file(self._plan, target.parent)), encoding="utf-8"
            )
        return target

    def methods(self) -> str:
        """What was done, as a paragraph for a paper: every setting, the seed and the versions.

        >>> print(hd(datasets.iris()).reduce("tsne").methods())  # doctest: +ELLIPSIS
        The data had 150 rows of 4 features...perplexity = 30...
        """
        from hdgram.scene.methods_section import methods_section

        return self._attempt(lambda: methods_section(self._plan))

    def to_code(self) -> str:
        """The spec as its Python chain. Data in memory stands as `data`.

        >>> hd(datasets.iris()).reduce("tsne", perplexity=10).color("species").to_code()
        "hd(datasets.iris()).reduce('tsne', perplexity=10).color('species')"
        """
        from hdgram.serialize.code import as_code

        return as_code(self._plan)

    def widget(self) -> Any:
        """A live chart for notebooks, whose selected and painted rows come back to Python.

        `.selection` holds their row numbers, `.selected()` their table, `.distinctive()` the
        features that most set them apart, and `.painted` a label per input row. `.append(rows)`
        places new rows by the fit. In a tour, dragging an axis's tip steers it, and `.frame` is
        the projection.

        >>> live = hd(datasets.iris()).tour().widget()
        >>> live.selection
        []
        """
        from hdgram.extras import require

        require("anywidget", "widget", "widget()")
        from hdgram.scene.views.view import Brush
        from hdgram.spec.widget import ChartWidget

        return ChartWidget(type(self)(self._plan.plus(Brush().replaced(is_optional=True))))

    def show(self) -> None:
        """Display the chart: in the notebook if there is one, and else in the browser.

        >>> hd(datasets.iris()).show()  # doctest: +SKIP
        """
        if "ipykernel" in sys.modules:
            sys.modules["IPython.display"].display(self)
            return
        import tempfile
        import webbrowser

        page = self.save(Path(tempfile.mkdtemp(prefix="hdgram-")) / "chart.html")
        if not webbrowser.open(page.as_uri()):
            print(f"No browser could be opened. The chart is in {page}")

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        """A live chart, and a picture for every reader of the saved notebook."""
        if include is not None and "image/png" not in include:
            return {}
        prepare_for(".png")
        from hdgram.render.notebook import mime_bundle

        return mime_bundle(self._scene(), self.to_html)

    def __repr__(self) -> str:
        return self.to_code()

    def _scene(self, *, live: bool = False) -> Scene:
        from hdgram.scene.build import build

        return self._attempt(lambda: build(self._plan, live=live))

    def _attempt[T](self, work: Callable[[], T]) -> T:
        for source in {chain.source for chain in chains(self._plan)}:
            work = partial(source.attempt, work)
        return work()


class Layout(Chart):
    """Charts that `|` and `&` have put together."""
