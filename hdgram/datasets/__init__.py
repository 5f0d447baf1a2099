"""Example tables, as Polars frames. Class labels are categories, so they never pass for features."""

from hdgram.datasets.bundled import (
    airports,
    anscombe,
    barley,
    breast_cancer,
    burtin,
    cars,
    crimea,
    diabetes,
    digits,
    driving,
    iowa_electricity,
    iris,
    la_riots,
    linnerud,
    ohlc,
    seattle_temps,
    seattle_weather,
    sf_temps,
    stocks,
    us_employment,
    wheat,
    wine,
)
from hdgram.datasets.generated import brain_regions, countries, subjects
from hdgram.datasets.studies import (
    arrhythmia,
    arrhythmia_info,
    education,
    fmri,
    mushrooms,
    nfl,
    penguins,
    temperatures,
    tweets,
)

__all__ = [
    "airports", "anscombe", "arrhythmia", "arrhythmia_info", "barley", "brain_regions",
    "breast_cancer", "burtin", "cars", "countries", "crimea", "diabetes", "digits", "driving",
    "education", "fmri", "iowa_electricity", "iris", "la_riots", "linnerud", "mushrooms", "nfl",
    "ohlc", "penguins", "seattle_temps", "seattle_weather", "sf_temps", "stocks", "subjects",
    "temperatures", "tweets", "us_employment", "wheat", "wine",
]  # fmt: skip
