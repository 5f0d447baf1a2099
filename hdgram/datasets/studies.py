"""The case studies: real data, downloaded on first use and tidied."""

from typing import Any

import polars as pl

from hdgram.data.examples import example
from hdgram.data.io import load
from hdgram.data.io.options import ReadOptions
from hdgram.datasets.download import fetch
from hdgram.extras import require

_LEADS = ("DI", "DII", "DIII", "AVR", "AVL", "AVF", "V1", "V2", "V3", "V4", "V5", "V6")
_GENERAL = (
    "age", "sex", "height", "weight", "QRS_duration", "PR_interval", "QT_interval", "T_interval",
    "P_interval", "QRS_angle", "T_angle", "P_angle", "QRST_angle", "J_angle", "heart_rate",
)  # fmt: skip
_TIMINGS = (
    *(f"{wave}_width" for wave in ("Q", "R", "S", "R2", "S2")),
    "deflections",
    *(f"{wave}_{form}" for wave in "RPT" for form in ("ragged", "diphasic")),
)
_AMPLITUDES = (
    *(f"{w}_amplitude" for w in ("JJ", "Q", "R", "S", "R2", "S2", "P", "T")),
    "QRSA",
    "QRSTA",
)
_REGIONS = (
    "South Asia", "Europe and Central Asia", "Sub-Saharan Africa", "America",
    "East Asia and Pacific", "Middle East and North Africa",
)  # fmt: skip


def _read(name: str, **options: Any) -> pl.DataFrame:
    return load(fetch(name), ReadOptions(**options)).as_frame()


@example
def fmri() -> pl.DataFrame:
    """36 people hear one story: 100 brain factors at 300 `time` points for each `subject`.

    `group` splits the listeners in two by odd and even number. From Simony and others (2016), as
    prepared for HyperTools (MIT licence).
    """
    frame = _read("weights.mat").rename({"dataset": "subject", "position": "time"})
    group = pl.when(pl.col("subject") % 2 == 0).then(pl.lit("even")).otherwise(pl.lit("odd"))
    return frame.insert_column(1, group.alias("group"))


@example
def mushrooms() -> pl.DataFrame:
    """8,124 mushrooms: 22 categorical traits, and whether their `class` is edible or poisonous.

    From the UCI Machine Learning Repository (CC BY 4.0).
    """
    return _read("mushrooms.csv").with_columns(
        pl.col("class").replace({"e": "edible", "p": "poisonous"})
    )


@example
def education() -> pl.DataFrame:
    """480 students: background, activity, and their performance `Class` (L, M or H).

    From Amrieh, Hamtini and Aljarah (2016), CC BY-SA 4.0.
    """
    return _read("education.csv").cast({"Class": pl.Enum(["L", "M", "H"])})


@example
def temperatures() -> pl.DataFrame:
    """Monthly mean temperatures of 20 cities from 1850, in °C with gaps, by `date` and `year`.

    From Berkeley Earth (CC BY-NC 4.0).
    """
    frame = _read("temperatures.csv")
    cities = [name for name in frame.columns[3:] if not name.endswith("_anomaly")]
    keys = pl.date("Year", "Month", 1).alias("date"), pl.col("Year").alias("year")
    return frame.select(*keys, *(pl.col(city).alias(city.replace("_", " ")) for city in cities))


@example
def nfl() -> pl.DataFrame:
    """207 US media markets (`DMA`): the percentage of searches for seven sports, and the 2016 vote.

    From FiveThirtyEight (CC BY 4.0).
    """
    return _read("NFL_fandom_data-google_trends.csv")


@example
def tweets() -> pl.DataFrame:
    """About 3,200 tweets each by two US presidents: `author`, `date` and `text`.

    From FiveThirtyEight (CC BY 4.0). The source garbled every character beyond ASCII, so those
    are dropped.
    """
    files = ("BarackObama.csv", "realDonaldTrump.csv")
    text = pl.col("text").str.replace_all(r"[^\x00-\x7f]+", " ").str.replace_all("&amp;", "&")
    return pl.concat(_read(file) for file in files).select(
        author="user", date=pl.col("created_at").dt.date(), text=text
    )


@example
def penguins() -> pl.DataFrame:
    """344 Antarctic penguins: four measures with gaps, `species`, `island`, `sex` and `year`.

    From Gorman, Williams and Fraser (2014), CC0.
    """
    return _read("penguins.csv")


@example
def arrhythmia() -> pl.DataFrame:
    """452 electrocardiograms: 279 features with gaps, and the diagnosed `class` (1 is normal).

    From Guvenir and others (1998), UCI Machine Learning Repository, CC BY 4.0.
    """
    frame = _read("arrhythmia.data")
    frame.columns = [*arrhythmia_info()["dimension"], "class"]
    return frame.with_columns(
        pl.col("class").cast(pl.String).cast(pl.Enum([str(n) for n in range(1, 17)]))
    )


@example
def arrhythmia_info() -> pl.DataFrame:
    """For each feature of `arrhythmia()`: its name in `dimension`, ECG `channel` and `measure`."""
    rows = [(name, "general", name) for name in _GENERAL]
    rows += [
        (f"{lead}_{m}", lead, m)
        for measures in (_TIMINGS, _AMPLITUDES)
        for lead in _LEADS
        for m in measures
    ]
    return pl.DataFrame(rows, ["dimension", "channel", "measure"], orient="row")


@example
def pbmc() -> Any:
    """An AnnData of raw counts: 9,015 genes in 2,000 blood cells, half stimulated (`condition`).

    From Kang and others (2018), as sampled for the Harmony package (GPL-3). Needs the extra
    `formats`.
    """
    import pandas as pd
    from scipy.sparse import csr_matrix, vstack

    anndata = require("anndata", "formats", "datasets.pbmc()")
    control, stimulated = parts = [
        load(fetch("pbmc_stim.RData"), ReadOptions(variable=name, transpose=True))
        for name in ("pbmc.ctrl", "pbmc.stim")
    ]
    cells = anndata.AnnData(csr_matrix(vstack([part.matrix for part in parts]), dtype="float32"))
    cells.obs_names = [name for part in parts for name in part.frame.lazy().collect()["sample"]]
    cells.var_names = list(control.matrix_names)
    conditions = ["control"] * control.count_rows() + ["stimulated"] * stimulated.count_rows()
    cells.obs["condition"] = pd.Categorical(conditions)
    return cells


@example
def banking() -> pl.DataFrame:
    """13,083 questions to a bank: their `text`, one of 77 kinds (`category`), and the `split`.

    Banking77, from Casanueva and others (2020), PolyAI, CC BY 4.0.
    """
    splits = ("train", "test")
    return pl.concat(_read(f"banking_{own}.csv").with_columns(split=pl.lit(own)) for own in splits)


@example
def gapminder() -> pl.DataFrame:
    """62 countries every fifth `year` from 1955 to 2005: life expectancy, fertility and population.

    With each `country` and its `region`. From Gapminder (CC BY 4.0), as kept in vega-datasets.
    """
    region = pl.col("cluster").replace_strict(dict(enumerate(_REGIONS))).alias("region")
    return _read("gapminder.json").select(
        "country",
        region,
        "year",
        life_expectancy="life_expect",
        fertility="fertility",
        population="pop",
    )


@example
def dune() -> pl.DataFrame:
    """20 Dutch meadows: the cover of 30 plant species, and each `site`'s `management` and soil.

    `depth` is the topsoil's, in cm, and is no species: pass `exclude="depth"`. `moisture`, `use`
    and `manure` are ordered categories. From Jongman, ter Braak and van Tongeren (1987), as kept in
    vegan (GPL-2). Needs the extra `formats`.
    """
    soil = _read("dune.env.rda").rename({"A1": "depth", "index": "site"}).rename(str.lower)
    return soil.hstack(_read("dune.rda").drop("index").cast(pl.Int64))
