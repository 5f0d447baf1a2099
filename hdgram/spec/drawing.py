"""Verbs that tie columns to how rows look, and to where they go."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from hdgram.spec.base import Verbs

#: A column's name, a list of names to compare, or a vector with one value per input row.
Channel = Any


class DrawingVerbs(Verbs):
    def color(
        self,
        column: Channel,
        palette: str | Sequence[Any] | Mapping[Any, Any] | None = None,
        order: Sequence[Any] | None = None,
        limits: tuple[Any, Any] | None = None,
        *,
        highlight: Any = None,
        discrete: bool | None = None,
        title: str | None = None,
    ) -> Self:
        """Colour by a column or a vector, or give every row one colour such as `"teal"`.

        `palette` is a Vega, matplotlib or seaborn name, a list of colours, or a mapping from
        categories. `limits` are two numbers, or percentiles such as `("2%", "98%")`. `highlight`
        names the categories to keep in colour. Metadata with at most 8 values, or 20 whole
        numbers, is categories and a numeric feature is not, unless `discrete` says otherwise.

        >>> chart = hd(datasets.iris()).color("species", palette="Set2", highlight="setosa")
        """
        return self._then("color", locals())

    def size(
        self,
        column: Channel,
        *,
        largest: float = 360,
        order: Sequence[Any] | None = None,
        title: str | None = None,
    ) -> Self:
        """Let a column set each point's area, up to `largest` square pixels. A number sets all.

        >>> chart = hd(datasets.iris()).size("petal_length")
        """
        return self._then("size", locals())

    def shape(
        self, column: Channel, *, order: Sequence[Any] | None = None, title: str | None = None
    ) -> Self:
        """Give each of up to eight categories a symbol. A name such as `"square"` sets all.

        >>> chart = hd(datasets.iris()).shape("species").color("species")
        """
        return self._then("shape", locals())

    def opacity(
        self, column: Channel, *, order: Sequence[Any] | None = None, title: str | None = None
    ) -> Self:
        """Let a column set each mark's opacity. A number from 0 to 1 sets all.

        >>> chart = hd(datasets.iris()).opacity("petal_width")
        """
        return self._then("opacity", locals())

    def label(
        self,
        column: Channel,
        *,
        centers: bool | None = None,
        size: float | None = None,
        markers: int | None = None,
        words: str | None = None,
    ) -> Self:
        """Write a column's values beside the points, as many as fit without overlap.

        With `centers`, each value is written once, in the middle of its rows. That is the default
        when values repeat four times or more on average. A group is also named by its top
        `markers` (so many features), or by the three words of the column `words` most its own.

        >>> chart = hd(datasets.iris()).color("species").label("species")
        """
        return self._then("label", locals())

    def tooltip(self, *columns: Channel, link: str | None = None, image: str | None = None) -> Self:
        """Show further columns under the pointer. `link` names a column of addresses to open.

        `image` names a column of pictures, as paths or bytes, which a page shows as thumbnails.

        >>> chart = hd(datasets.iris()).tooltip("species", "petal_length")
        """
        return self._then("tooltip", locals())

    def search(self, *columns: str) -> Self:
        """Give a page a box that marks the rows whose `columns` hold what the reader types.

        >>> chart = hd(datasets.iris()).color("species").search("species")
        """
        return self._then("search", locals())

    def xy(
        self,
        x: Channel,
        y: Channel = None,
        z: Channel = None,
        log: bool | str | Sequence[str] = False,
        *,
        order: Sequence[Any] | None = None,
    ) -> Self:
        """Draw the named columns, with no PCA added. Numbers, dates and categories all serve.

        `log` is True, or the axes to apply it to, such as `"x"`. `order` sorts a categorical axis.
        An AnnData's `obsm` name, as in `xy("X_umap")`, draws its first two columns as a map.

        >>> chart = hd(datasets.iris()).xy("petal_length", "petal_width", log="x").color("species")
        """
        return self._then("xy", locals())
