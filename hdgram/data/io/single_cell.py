"""AnnData's files, and the counts that 10x Genomics' Cell Ranger writes."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.anndata import from_anndata
from hdgram.data.inputs import Input
from hdgram.data.io import hdf5
from hdgram.data.io.arrays import matrix_market
from hdgram.data.io.containers import chosen
from hdgram.data.io.file import File
from hdgram.data.io.folders import ten_x_samples
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.text import decode
from hdgram.data.matrices import private_matrix
from hdgram.data.names import distinct_names
from hdgram.errors import Caveat, HdgramError, counted, listing, unknown
from hdgram.extras import require
from hdgram.quiet import silenced

_GENES = "Gene Expression"


def read_hdf5(file: File, options: ReadOptions) -> Input:
    with hdf5.opened(file) as root:
        if "obs" in root and "var" in root:
            with silenced():  # of old encodings and repeated names, which are no concern here
                return from_anndata(_parts(root, file, options.layer), options.layer, copy=False)
        genomes = [own for own in root.values() if {"barcodes", "indptr"} <= set(_keys(own))]
        if not genomes:
            raise HdgramError(
                f"it is an HDF5 file of {listing(root, 4)}, in a format that hdgram does not read. "
                "Load the matrix with h5py, or convert the file to .h5ad."
            )
        hdf5.require_room_for(*genomes)
        return _from_ten_x_groups(genomes, options.layer)


def _keys(item: Any) -> Any:
    return item.keys() if hasattr(item, "keys") else ()


def _parts(root: Any, file: File, layer: str | None) -> Any:
    """Only what hdgram reads of an AnnData: one layer, and no graphs or images."""
    anndata = require("anndata", "formats", "An .h5ad file")
    if not _keys(root["obs"]):  # before 0.7, frames were record arrays
        hdf5.require_room_for(root)
        return anndata.read_h5ad(file.source())
    layers = root.get("layers", {})
    colors = [f"uns/{key}" for key in _keys(root.get("uns")) if key.endswith("_colors")]
    raw = ["raw/X", "raw/var"] if layer in (None, "raw") else []
    matrix = "X" if layer is None else f"layers/{layer}"
    obsm = [f"obsm/{key}" for key in _keys(root.get("obsm"))]
    obsm = [path for path in obsm if root[path].attrs.get("encoding-type") != "awkward-array"]
    paths = [path for path in ("obs", "var", *obsm, matrix, *raw, *colors) if path in root]
    hdf5.require_room_for(*(root[path] for path in paths))
    found = {path: anndata.io.read_elem(root[path]) for path in paths}
    return SimpleNamespace(
        X=found.get("X"), obs=found["obs"], var=found["var"],
        obsm={path.removeprefix("obsm/"): found[path] for path in obsm},
        layers={name: found.get(f"layers/{name}") for name in layers},
        raw=SimpleNamespace(X=found["raw/X"], var=found["raw/var"]) if "raw/X" in found else None,
        uns={path.removeprefix("uns/"): found[path] for path in colors},
    )  # fmt: skip


def _from_ten_x_groups(genomes: list[Any], layer: str | None) -> Input:
    """Since version 3 there is one group. Before, each genome had its own."""
    from scipy.sparse import csr_array, hstack

    def text(dataset: Any) -> pl.Series:
        return pl.Series(np.strings.decode(dataset[:].astype(bytes)))

    matrices, features = [], []
    for group in genomes:
        parts = tuple(group[name][:] for name in ("data", "indices", "indptr"))
        counts = csr_array(parts, shape=tuple(group["shape"][:][::-1]))
        matrices.append(private_matrix(counts, copy=False))
        is_new = "features" in group
        columns = ("features/id", "features/name", "features/feature_type")
        own = [text(group[name]) for name in (columns if is_new else ("genes", "gene_names"))]
        features.append(pl.DataFrame(dict(zip(("id", "name", "type"), own, strict=False))))
    counts = matrices[0] if len(matrices) == 1 else hstack(matrices, format="csr")
    return _cells(counts, text(genomes[0]["barcodes"]), pl.concat(features), layer)


def read_ten_x_folder(folder: Path, options: ReadOptions) -> Input:
    samples = ten_x_samples(folder)
    matrix, barcodes, features = map(File, samples[chosen(samples, samples, options.variable)])

    def columns(file: File) -> list[pl.Series]:
        lines = pl.Series(decode(file.read(), None).splitlines(), dtype=pl.String)
        cells = lines.filter(lines != "").str.split("\t")
        width = min(cells.list.len(), default=0)
        return [cells.list.get(j) for j in range(min(width, 3))] or [lines]

    about = columns(features)
    named = dict(zip(("id", "name", "type"), about * 2 if len(about) == 1 else about, strict=False))
    counts = private_matrix(matrix_market(matrix).T, copy=False)
    return _cells(counts, columns(barcodes)[0], pl.DataFrame(named), options.layer)


def _cells(counts: Any, barcodes: pl.Series, features: pl.DataFrame, layer: str | None) -> Input:
    """A row for each cell. Antibodies and guides are on other scales than genes, so stay apart."""
    if counts.shape != (len(barcodes), len(features)):
        raise HdgramError(
            f"its matrix has {counts.shape[1]:,} features and {counts.shape[0]:,} cells, but it "
            f"names {len(features):,} features and {len(barcodes):,} barcodes."
        )
    types = features["type"] if "type" in features else pl.repeat(_GENES, len(features), eager=True)
    known = types.unique(maintain_order=True).to_list()
    if layer is not None and layer not in known:
        raise unknown("layer", layer, known)
    kept = types == (layer or (_GENES if _GENES in known or not known else known[0]))
    notes: tuple[str, ...] = ()
    if not kept.all():
        others = listing(types.filter(~kept).unique(maintain_order=True), quote=False)
        notes = (Caveat(f"left out: {counted(int((~kept).sum()), 'feature')} of {others}"),)
        counts, features = counts[:, kept.arg_true().to_numpy()], features.filter(kept)
    names = tuple(distinct_names(features["name"], ["barcode"]))
    info = pl.DataFrame({"dimension": names, "gene_id": features["id"]})
    cells = barcodes.to_frame("barcode")
    return Input(
        cells, counts, names, bare=True, labels=("barcode",), feature_info=info, notes=notes
    )
