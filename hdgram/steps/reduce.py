"""`reduce`: replace the features by a few dimensions."""

from functools import partial
from typing import Any, Self

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.features import Deferred
from hdgram.data.keys import Keys
from hdgram.data.names import DATASET, numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array
from hdgram.records.columns import KEYS, ColumnOrVector
from hdgram.records.kinds import Choice, Either, Estimator, Flag, Function, Number, Whole
from hdgram.records.record import option
from hdgram.steps.admission import require_room
from hdgram.steps.catalog import Entry, check_method_options, entry, entry_of, without_unused
from hdgram.steps.faithfulness import Faithfulness
from hdgram.steps.featurewise import FeatureFit, fitted_rows, observed
from hdgram.steps.groupwise import feature_fit
from hdgram.steps.step import Context, Need, Outcome, Step

_GRAPH = "seed metric n_neighbors"
# Traits. linear: a projection. units: coordinates are in the features' own units.
# sparse: takes a sparse matrix. gaps: takes incomplete rows.
# quadratic: may hold a value for every two rows.
METHODS = {
    "pca": entry("PCA", "pca:PCA", traits="linear units sparse"),
    "ppca": entry("PPCA", "linear:ProbabilisticPCA", "seed", "linear units gaps sparse"),
    "ica": entry("ICA", "linear:ICA", "seed max_iter", "linear scale-free"),
    "fa": entry(
        "factor analysis",
        "fa:FactorAnalysis",
        "seed rotation max_iter",
        "linear scale-free",
    ),
    "nmf": entry("NMF", "nmf:NMF", "seed max_iter", "linear sparse"),
    "sparse_pca": entry("sparse PCA", "sparse_pca:SparsePCA", "alpha max_iter", "linear units"),
    "kernel_pca": entry("kernel PCA", "kernels:KernelPCA", "kernel gamma", "quadratic"),
    "isomap": entry("Isomap", "manifold:Isomap", _GRAPH, "units quadratic"),
    "lle": entry("LLE", "manifold:LLE", "seed n_neighbors", "quadratic"),
    "spectral": entry("spectral embedding", "manifold:Spectral", _GRAPH),
    "mds": entry("MDS", "mds:StressMDS", "seed metric ordinal max_iter", "units quadratic"),
    "classical_mds": entry("classical MDS", "classical:ClassicalMDS", "metric", "units quadratic"),
    "tsne": entry(
        "t-SNE", "tsne.estimator:TSNE", "seed metric perplexity max_iter exaggeration init"
    ),
    "umap": entry("UMAP", "manifold:UMAP", f"{_GRAPH} min_dist max_iter"),
    "pursuit": entry(
        "projection pursuit", "tours.search:Pursuit", "seed index target penalty", "linear units"
    ),
}
_ESTIMATOR = entry("", "borrowed:UserTransformer", "method seed", "sparse")
INDEX = Either(
    Choice("holes", "cmass", "skewness", "lda", "pda", "dcor", "splines", "stringy"), Function()
)
METRICS = (
    "euclidean", "cosine", "correlation", "manhattan", "hamming", "jaccard",
    "jensenshannon", "js_divergence", "precomputed",
)  # fmt: skip
_AXES = {
    "projection pursuit": "Pursuit",
    "PCA": "PC",
    "ICA": "IC",
    "factor analysis": "Factor",
    "spectral embedding": "Spectral",
}
#: A sparse matrix with more cells than this goes through PCA on its way to a dense method.
_DENSE_CELLS = 50_000_000
_SPARSE_DIMS = 50


class Reduce(Step):
    verb = "reduce"
    method: Any = option(Either(Choice(*METHODS), Estimator()), default="pca", compares=True)
    dims: int | None = option(Whole(1), default=None, compares=True)
    by: Keys | None = option(KEYS, default=None)
    metric: Any = option(Either(Choice(*METRICS), Function()), default=None, compares=True)
    perplexity: float | None = option(Number(1), default=None, compares=True)
    exaggeration: float | None = option(Number(0.1, 100), default=None, compares=True)
    init: str | None = option(Choice("pca", "random"), default=None, compares=True)
    max_iter: int | None = option(Whole(1, 100_000), default=None, compares=True)
    n_neighbors: int | None = option(Whole(2), default=None, compares=True)
    min_dist: float | None = option(Number(0, 1), default=None, compares=True)
    ordinal: bool | None = option(Flag(), default=None, compares=True)
    rotation: str | None = option(Choice("varimax", "quartimax"), default=None, compares=True)
    kernel: str | None = option(
        Choice("rbf", "poly", "cosine", "linear"), default=None, compares=True
    )
    gamma: float | None = option(Number(0), default=None, compares=True)
    alpha: float | None = option(Number(0), default=None, compares=True)
    index: Any = option(INDEX, default=None, compares=True)
    target: Any = option(ColumnOrVector(key=True), default=None)
    penalty: float | None = option(Number(0, 0.999), default=None, compares=True)

    #: Set by a view for which it does not matter how nearly equal components are mixed.
    rough: bool = False

    def check_comparison(self) -> None:
        check_method_options(self, METHODS)

    def check(self) -> None:
        if self.index in ("lda", "pda") and self.by:
            raise HdgramError(f"reduce(index={self.index!r}) works on all rows. Drop by=.")
        if self.method == "tsne" and (self.dims or 2) > 3:
            raise HdgramError(f"reduce('tsne') makes 1 to 3 dimensions, not dims={self.dims}.")

    @property
    def entry(self) -> Entry:
        return entry_of(self.method, METHODS, _ESTIMATOR)

    def need(self) -> Need:
        return Need.FEATURES if "gaps" in self.entry.traits else Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return DATASET in (self.by or ())

    def weighs_features(self) -> bool:
        return (
            self.metric in (None, "euclidean", "manhattan")
            and "scale-free" not in self.entry.traits
        )

    def admit(self, table: Table) -> None:
        if "quadratic" in (known := self.entry).traits and not self.by:
            require_room(table, known.maker(self, 0)())

    def resolved(self, table: Table, context: Context) -> Self:
        # A user's estimator keeps its own number of components unless `dims` is given.
        dims = self.dims or (2 if isinstance(self.method, str) else None)
        target = (
            context.color if self.target is None and self.index in ("lda", "pda") else self.target
        )
        return without_unused(self.replaced(dims=dims, target=target), METHODS, self.entry)

    def run(self, table: Table, seed: int) -> Outcome:
        known, before, notes = self.entry, table, []
        make = known.maker(self, seed, dims=self.dims)
        make = partial(make, rough=True) if self.rough else make
        sampling = ""
        if self.target is not None:
            table, sampling = fitted_rows(table, self.verb, seed)
            before = before if sampling else table
            make = partial(make, classes=class_codes(table, self.target)[observed(table.values())])
        keeps_sparse = "sparse" in known.traits
        if not keeps_sparse and self.metric in (None, "euclidean", "cosine") and _too_sparse(table):
            from hdgram.methods.pca import AfterPCA

            make, keeps_sparse = partial(AfterPCA, _SPARSE_DIMS, make), True
            notes.append(f"first reduced to {_SPARSE_DIMS} principal components")
        if before.gaps:
            notes.append(f"{counted(before.gaps, 'cell')} filled (PPCA)")
        rename = partial(numbered, "dim")
        fit = feature_fit(self.by, self.verb, make, rename, keeps_sparse=keeps_sparse, seed=seed)
        table = fit.fit(table)
        fit.changes = {"space": self._space(before, fit), "members": None, "gaps": 0}
        table = fit.apply(before) if sampling else table.replaced(**fit.changes)
        judge = Faithfulness(before, table, self.by or (), self.metric or "euclidean", seed)
        if not table.streamed:
            distortion = Deferred(("distortion",), judge.distortion, table.features.inputs[0])
            table = table.replaced(earlier=(*table.earlier, distortion))
        return Outcome(
            table, fit, (*notes, *self._notes(fit), fit.note or sampling), judge.measures
        )

    def _space(self, before: Table, fit: FeatureFit) -> Space:
        known = self.entry
        stem = _AXES.get(known.label, known.label)
        titles = numbered(f"{stem} ", len(fit.names))
        shares = getattr(fit.method, "explained_variance_ratio_", None)
        if shares is not None and len(shares) == len(titles):
            titles = tuple(
                f"{t} ({s:.1%} of variance)" for t, s in zip(titles, shares, strict=True)
            )
        return Space(
            titles,
            embedded=True,
            ticks=bool({"units", "linear"} & known.traits)
            and not self.ordinal
            and before.space.ticks,
            shared=not self.by and before.space.shared,
            warped=before.space.warped or "linear" not in known.traits,
        )

    def _notes(self, fit: FeatureFit) -> list[str]:
        details = (
            [] if self.metric is None else [getattr(self.metric, "__name__", str(self.metric))]
        )
        details += getattr(fit.method, "details_", [])
        note = self.entry.label + (f" ({', '.join(details)})" if details else "")
        notes = [f"{note} of each {', '.join(self.by)} apart" if self.by else note]
        if fit.repeated_rows:
            notes.append(f"{counted(fit.repeated_rows, 'repeated row')} placed with the first copy")
        return notes


def class_codes(table: Table, target: Any) -> Array:
    """Each row's class as a number, and −1 where it has none."""
    values = table.column(target, original=True)
    if not is_label(values):
        raise HdgramError(
            f"The index needs classes, and {values.name!r} is continuous. "
            "Name classes with target=."
        )
    return codes(values, levels(values))


def _too_sparse(table: Table) -> bool:
    width = len(table.features.names)
    return table.features.sparse and width > _SPARSE_DIMS and table.height * width > _DENSE_CELLS
