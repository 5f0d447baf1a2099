"""`reduce`: replace the features by a few dimensions."""

from functools import partial
from typing import Any, Self

import numpy as np

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.groups import Keys
from hdgram.data.names import DATASET, numbered
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.admission import require_room
from hdgram.engine.catalog import (
    Entry,
    check_method_options,
    entry,
    entry_of,
    require_use,
    without_unused,
)
from hdgram.engine.embedding_quality import EmbeddingQuality
from hdgram.engine.featurewise import FeatureFit, fitted_rows, observed
from hdgram.engine.groupwise import feature_fit
from hdgram.engine.step import Context, Need, Outcome, Step, Weighing
from hdgram.engine.subjects import subject_codes
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array, dense
from hdgram.methods.neighbors.distance_matrix import as_distances
from hdgram.methods.neighbors.metrics import TAKE_GAPS
from hdgram.methods.stats.scaling import ZScore
from hdgram.records.columns import KEYS, ColumnOrVector
from hdgram.records.kinds import Choice, Either, Estimator, Flag, Function, Number, Whole
from hdgram.records.record import Compared, option

_GRAPH = "seed metric n_neighbors"
# Traits. linear: a projection. units: coordinates are in the features' own units.
# sparse: takes a sparse matrix. gaps: takes incomplete rows.
# quadratic: may hold a value for every two rows. scale-free: no feature's units matter.
# counts: needs values of zero or more. fades: may leave a dimension empty that the rows would fill.
METHODS = {
    "pca": entry("PCA", "decomposition.pca:PCA", traits="linear units sparse"),
    "ppca": entry(
        "PPCA", "decomposition.ppca_ica:ProbabilisticPCA", "seed", "linear units gaps sparse"
    ),
    "ica": entry("ICA", "decomposition.ppca_ica:ICA", "seed max_iter", "linear"),
    "fa": entry(
        "factor analysis",
        "decomposition.factor_analysis:FactorAnalysis",
        "seed rotation max_iter",
        "linear scale-free fades",
    ),
    "nmf": entry("NMF", "decomposition.nmf:NMF", "seed max_iter", "linear sparse counts fades"),
    "sparse_pca": entry(
        "sparse PCA", "decomposition.sparse_pca:SparsePCA", "alpha max_iter", "linear units fades"
    ),
    "kernel_pca": entry(
        "kernel PCA", "decomposition.kernel_pca:KernelPCA", "kernel gamma", "quadratic fades"
    ),
    "isomap": entry("Isomap", "manifold.graph_embeddings:Isomap", _GRAPH, "units quadratic"),
    "lle": entry("LLE", "manifold.graph_embeddings:LLE", "seed n_neighbors", "quadratic"),
    "spectral": entry("spectral embedding", "manifold.graph_embeddings:Spectral", _GRAPH),
    "mds": entry(
        "MDS", "manifold.mds:StressMDS", "seed metric ordinal max_iter", "units quadratic"
    ),
    "classical_mds": entry(
        "classical MDS", "manifold.classical_mds:ClassicalMDS", "metric", "units quadratic"
    ),
    "tsne": entry(
        "t-SNE", "manifold.tsne.estimator:TSNE", "seed metric perplexity max_iter exaggeration init"
    ),
    "umap": entry("UMAP", "manifold.graph_embeddings:UMAP", f"{_GRAPH} min_dist max_iter"),
    "pursuit": entry(
        "projection pursuit", "tours.search:Pursuit", "seed index target penalty", "linear units"
    ),
}
_ESTIMATOR = entry("", "sklearn_adapter:UserTransformer", "method seed", "sparse counts")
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
    method: Any = option(Either(Choice(*METHODS), Estimator()), default=None, compares=True)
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

    #: Set by a view that only judges the result: nearly equal components may be mixed, and the
    #: last ones empty.
    rough: bool = False

    def check_comparison(self) -> None:
        methods = Compared(method or "pca" for method in self.values("method"))
        check_method_options(self.replaced(method=methods), METHODS)
        require_use(self, "gamma", "kernel", (None, "rbf", "poly"))
        require_use(self, "target", "index", ("lda", "pda"))
        require_use(self, "penalty", "index", ("pda",))

    def check(self) -> None:
        if self.index in ("lda", "pda") and self.by:
            raise HdgramError(f"reduce(index={self.index!r}) works on all rows. Drop by=.")
        if self.method == "tsne" and (self.dims or 2) > 3:
            raise HdgramError(f"reduce('tsne') makes 1 to 3 dimensions, not dims={self.dims}.")

    @property
    def entry(self) -> Entry:
        usual = "classical_mds" if self.metric == "precomputed" else "pca"
        return entry_of(usual if self.method is None else self.method, METHODS, _ESTIMATOR)

    @property
    def takes_pairs(self) -> bool:
        """Whether it compares each two rows on what is known of both, and so needs no imputing."""
        return self.metric in TAKE_GAPS

    def method_title(self, method: str) -> str:
        return METHODS[method].label

    def suited(self, table: Table) -> Self:
        step = without_unused(self, METHODS, self.entry)
        takes_metric = self.method is None or "metric" in self.entry.takes
        is_given = table.space.distances and takes_metric and step.metric is None
        return step.replaced(metric="precomputed") if is_given else step

    def need(self) -> Need:
        takes_gaps = "gaps" in self.entry.traits or self.takes_pairs
        return Need.FEATURES if takes_gaps else Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return DATASET in (self.by or ())

    def weighing(self) -> Weighing:
        if self.takes_pairs or "scale-free" in self.entry.traits:
            return Weighing.NONE
        is_plain = self.metric in (None, "euclidean", "manhattan") and self.kernel != "cosine"
        is_plain &= "counts" not in self.entry.traits
        return Weighing.SCALABLE if is_plain else Weighing.AS_GIVEN

    def counts_matches(self) -> bool:
        return self.takes_pairs and self.metric != "precomputed"

    def mixes_rows(self) -> bool:
        return "linear" not in self.entry.traits

    def check_memory(self, table: Table) -> None:
        if self.by and self.metric == "precomputed":
            raise HdgramError(
                "reduce(by=…) cannot split a table of distances. Take each group with filter()."
            )
        if "quadratic" in (known := self.entry).traits and not self.by:
            require_room(table, known.maker(self, 0)())

    def resolved(self, table: Table, context: Context) -> Self:
        method = self.method
        if method is None:  # only the stress can do without a missing pair
            method = "pca" if self.metric is None else "mds" if table.gaps else "classical_mds"
        # A user's estimator keeps its own number of components unless `dims` is given.
        dims = self.dims or (2 if isinstance(method, str) else None)
        is_taught = self.index in ("lda", "pda")
        target = (context.color if self.target is None else self.target) if is_taught else None
        return self.replaced(method=method, dims=dims, target=target)

    def run(self, table: Table, seed: int) -> Outcome:
        _require_unlike_distances(table, self.dims or 2)
        known, before, notes = self.entry, table, []
        make = known.maker(self, seed, dims=self.dims)
        make = partial(make, rough=True) if self.rough and self.method == "pca" else make
        sampling = ""
        if self.target is not None:
            table, sampling = fitted_rows(table, self.verb, seed)
            before = before if sampling else table
            classes = class_codes(table, self.target)[seen := observed(table.values())]
            make = partial(make, classes=classes, subjects=subject_codes(table, self.target, seen))
        keeps_sparse = "sparse" in known.traits
        if not keeps_sparse and self.metric in (None, "euclidean", "cosine") and _too_sparse(table):
            from hdgram.methods.decomposition.pca import AfterPCA

            make, keeps_sparse = partial(AfterPCA, _SPARSE_DIMS, make), True
            notes.append(f"first reduced to {_SPARSE_DIMS} principal components")
        if before.gaps:
            notes.append(self._gaps_note(before))
        rename = partial(numbered, "dim")
        fit = feature_fit(self.by, self.verb, make, rename, keeps_sparse=keeps_sparse, seed=seed)
        table = fit.fit(table)
        if "fades" in known.traits and not (self.rough or not table.rows.in_memory):
            self._require_filled(before, table)
        fit.changes = {"space": self._space(before, fit), "members": None, "gaps": 0}
        table = fit.apply(before) if sampling else table.replaced(**fit.changes)
        judge = EmbeddingQuality(
            before, table, self.by or (), self.metric or "euclidean", seed, bool(self.ordinal)
        )
        table = table.replaced(earlier=(*table.earlier, judge.distortion()))
        accuracy = getattr(fit.method, "accuracy_", None)
        notes += [*self._notes(fit), str(accuracy or ""), fit.note or sampling]

        def measures(k: int) -> dict[str, Any]:
            return judge.measures(k) | (accuracy._asdict() if accuracy else {})

        return Outcome(table, fit, tuple(notes), measures)

    def _gaps_note(self, table: Table) -> str:
        if self.metric != "precomputed":
            how = f"left out of {self.metric} distances" if self.takes_pairs else "filled (PPCA)"
            return f"{counted(table.gaps or 0, 'empty cell' if self.takes_pairs else 'cell')} {how}"
        pairs = int(np.isnan(as_distances(dense(table.values()))).sum()) // 2
        how = "given no weight" if self.method == "mds" else "estimated from the others"
        return f"{counted(pairs, 'missing distance')} {how}" if pairs else ""

    def _require_filled(self, before: Table, after: Table) -> None:
        """Refuse a map with a dimension of zeros, unless the rows have no more to show."""
        y = after.values()[seen := observed(after.values())]
        spreads = np.ptp(y, axis=0)
        filled = int((spreads > 1e-12 * spreads.max()).sum())
        if filled < len(spreads) <= 3 and before.members is None:
            x = dense(before.values()[np.flatnonzero(seen)[:: len(y) // 200 + 1]])
            if np.linalg.matrix_rank(ZScore().fit_transform(x), rtol=1e-6) > filled:
                lower = f"Use dims={filled}" if filled else "Change its options"
                raise HdgramError(
                    f"{self.entry.label} left {len(spreads) - filled} of its {len(spreads)} "
                    f"dimensions empty, though the rows vary in more. {lower}, add normalize() "
                    "before it, or use another method."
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
            commensurate=True,
            supervised=before.space.supervised or self.target is not None,
            ticks=bool({"units", "linear"} & known.traits)
            and not self.ordinal
            and before.space.ticks,
            shared=not self.by and before.space.shared,
            warped=before.space.warped or "linear" not in known.traits,
        )

    def _notes(self, fit: FeatureFit) -> list[str]:
        is_named = self.metric not in (None, "precomputed")
        details = [getattr(self.metric, "__name__", str(self.metric))] if is_named else []
        details += getattr(fit.method, "details_", [])
        note = self.entry.label + (f" ({', '.join(details)})" if details else "")
        notes = [f"{note} of each {', '.join(self.by)} apart" if self.by else note]
        if fit.repeated_rows:
            notes.append(f"{counted(fit.repeated_rows, 'repeated row')} placed with the first copy")
        return notes


def class_codes(table: Table, target: Any) -> Array:
    """Each row's class as a number, and −1 where it has none."""
    require_unseen(table, target, "The index")
    values = table.column(target, original=True)
    if not is_label(values):
        raise HdgramError(
            f"The index needs classes, and {values.name!r} is continuous. "
            "Name classes with target=."
        )
    return codes(values, levels(values))


def require_unseen(table: Table, target: Any, who: str) -> None:
    if isinstance(target, str) and target in table.features.places:
        raise HdgramError(
            f"{who} would see its target: {target!r} is a feature. Put it in exclude=."
        )


def _require_unlike_distances(table: Table, dims: int) -> None:
    if text := table.space.unread_text:
        labels = ", ".join(map(repr, table.space.encoded))
        raise HdgramError(
            f"The table has no numbers, and a map of {labels} would say nothing of the texts in "
            f"{text!r}. Add vectorize({text!r}), or onehot({labels}) to map those categories."
        )
    for column, names in table.space.encoded.items():
        if names == table.features.names and len(names) > dims + 1:
            raise HdgramError(
                f"The only features are the categories of {column!r}, which are all equally far "
                "apart, so any map of them would be arbitrary. Use vectorize() on a column of "
                f"text, or draw xy({column!r})."
            )


def _too_sparse(table: Table) -> bool:
    width = len(table.features.names)
    return table.features.sparse and width > _SPARSE_DIMS and table.height * width > _DENSE_CELLS
