"""The case studies: real data, downloaded on first use and tidied."""

from typing import Any

import polars as pl

from hdgram.data.examples import example
from hdgram.data.files import load
from hdgram.data.files.options import ReadOptions
from hdgram.datasets.download import fetch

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
