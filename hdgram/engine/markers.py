"""The features, or the words, that most set each group apart."""

import numpy as np
import polars as pl

from hdgram.data.categories import codes, is_label, levels
from hdgram.data.features import Features
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array

#: From this AUC, a high value marks a group however much lower another is.
_CLEAR = 0.7


def top_markers(
    table: Table, features: Features, labels: pl.Series, n: int, *, or_low: bool = False
) -> pl.DataFrame:
    """Each `group`'s `n` features of highest AUC against all other labelled rows.

    With `or_low`, those that are not clearly high compete with the lowest.
    """
    from hdgram.methods.stats.ranks import MAX_GROUPS, contrasts

    known, groups = _groups(labels, MAX_GROUPS)
    if len(known) < 2:
        raise HdgramError(f"Markers set groups apart, and {labels.name!r} has only one.")
    require_memory(
        64 * len(known) * len(features.names),
        f"Markers of {len(known):,} groups",
        "Use fewer groups",
    )
    x, is_labelled = table.replaced(features=features).values(), groups >= 0
    found = contrasts(x if is_labelled.all() else x[is_labelled], groups[is_labelled], len(known))
    strength = np.where(or_low & (found.auc < _CLEAR), np.abs(found.auc - 0.5), found.auc)
    best = np.argsort(-strength, axis=1, kind="stable")[:, :n]
    rows, columns = np.arange(len(known)).repeat(best.shape[1]), best.ravel()
    measures = {name: own[rows, columns] for name, own in found._asdict().items()}
    names = pl.Series(features.names, dtype=pl.String)
    return pl.DataFrame(
        {"group": known[rows], "dimension": names[columns], **measures}, nan_to_null=True
    )


def top_words(texts: pl.Series, labels: pl.Series, n: int) -> pl.DataFrame:
    """Each `group`'s `n` words by class-based TF-IDF (Grootendorst, 2022), each once to a text."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    if texts.dtype not in (pl.String, pl.Categorical, pl.Enum):
        raise HdgramError(f"words= takes a column of text, and {texts.name!r} is {texts.dtype}.")
    known, groups = _groups(labels, len(labels))
    plain = (
        texts.cast(pl.String)
        .str.to_lowercase()
        .str.replace_all(r"https?://\S+|\w+n['’]t|['’]\w+", " ")
    )
    word, count = pl.col("dimension"), pl.col("len").cast(pl.Float64)
    counts = (
        pl.DataFrame(
            {"code": groups, "dimension": plain.str.extract_all(r"\p{L}\w+").list.unique()}
        )
        .filter(pl.col("code") >= 0)
        .explode("dimension", empty_as_null=False)
        .filter(~word.is_in(sorted(ENGLISH_STOP_WORDS)))
        .group_by("code", word)
        .len()
    )
    score = (
        count
        / count.sum().over("code")
        * (count.sum() / len(known) / count.sum().over(word)).log1p()
    )
    best = counts.sort(-score, word).group_by("code", maintain_order=True).head(n)
    return pl.DataFrame({"group": known[best["code"]], "dimension": best["dimension"]})


def _groups(labels: pl.Series, most: int) -> tuple[pl.Series, Array]:
    if not is_label(labels) or len(known := levels(labels)) > most:
        raise HdgramError(f"{labels.name!r} must hold groups, and has too many different values.")
    return known, codes(labels, known)
