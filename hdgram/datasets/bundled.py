"""The tables that scikit-learn and vega-datasets install. None needs the network."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.examples import example
from hdgram.data.io import load
from hdgram.data.io.options import ReadOptions
from hdgram.data.names import numbered
from hdgram.records.kinds import Whole


def _installed(package: str, file: str) -> Path:
    """A package's file, without the second or so that importing the package takes."""
    found = find_spec(package)
    assert found is not None and found.origin is not None
    return Path(found.origin).parent / file


def _from_sklearn(name: str, **options: Any) -> tuple[pl.DataFrame, Any]:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(**options)
    names = [str(n).removesuffix(" (cm)").replace(" ", "_") for n in bunch.feature_names]
    return pl.DataFrame(bunch.data, names, orient="row"), bunch


def _classified(name: str, label: str) -> pl.DataFrame:
    frame, bunch = _from_sklearn(name)
    classes = pl.Series(label, bunch.target_names.tolist())
    return frame.with_columns(classes.cast(pl.Enum(classes)).gather(bunch.target))


def _from_vega(file: str) -> pl.DataFrame:
    return load(_installed("vega_datasets", f"_data/{file}"), ReadOptions()).as_frame()


@example
def digits() -> pl.DataFrame:
    """1,797 handwritten digits as 8 × 8 pixels, and the `digit` (Alpaydin and Kaynak, 1998)."""
    names = [*(f"pixel_{row}_{column}" for row in range(8) for column in range(8)), "digit"]
    file = _installed("sklearn", "datasets/data/digits.csv.gz")
    schema = {**dict.fromkeys(names, pl.Int64()), "digit": pl.Enum(list("0123456789"))}
    return pl.read_csv(file.read_bytes(), has_header=False, schema=schema)


@example
def digit_activations(units: int = 12, seed: int = 0) -> pl.DataFrame:
    """The hidden layer of a small neural network, trained now on `digits()`, for each digit."""
    from sklearn.neural_network import MLPClassifier

    from hdgram.methods.sklearn_adapter import library_errors

    frame, size = digits(), Whole(1, 256).check(units, "digit_activations(units=…)")
    pixels = frame.drop("digit").to_numpy() / 16
    network = MLPClassifier(size, "tanh", learning_rate_init=0.01, max_iter=40, random_state=seed)
    with library_errors("digit_activations()"):
        network.fit(pixels, frame["digit"].to_physical())
    hidden = np.tanh(pixels @ network.coefs_[0] + network.intercepts_[0])
    return pl.DataFrame(hidden, list(numbered("unit", size)), orient="row").with_columns(
        frame["digit"]
    )


@example
def iris() -> pl.DataFrame:
    """150 irises: four lengths in centimetres, and the `species` (Fisher, 1936)."""
    return _classified("iris", "species")


@example
def wine() -> pl.DataFrame:
    """178 wines: 13 chemical measures, and the `cultivar` (Forina and others, 1991)."""
    return _classified("wine", "cultivar")


@example
def breast_cancer() -> pl.DataFrame:
    """569 biopsies: 30 measures of cell nuclei, and the `diagnosis` (Wolberg and others, 1995)."""
    return _classified("breast_cancer", "diagnosis")


@example
def diabetes() -> pl.DataFrame:
    """442 patients: ten measures, and the `progression` a year on (Efron and others, 2004)."""
    frame, bunch = _from_sklearn("diabetes", scaled=False)
    return frame.with_columns(progression=bunch.target)


@example
def linnerud() -> pl.DataFrame:
    """20 men: three exercises and three body measures (Tenenhaus, 1998)."""
    frame, bunch = _from_sklearn("linnerud")
    return frame.hstack(pl.DataFrame(bunch.target, list(bunch.target_names), orient="row"))


@example
def airports() -> pl.DataFrame:
    """US airports and their positions (vega-datasets)."""
    return _from_vega("airports.csv")


@example
def anscombe() -> pl.DataFrame:
    """Anscombe's four sets of points (vega-datasets)."""
    return _from_vega("anscombe.json")


@example
def barley() -> pl.DataFrame:
    """Barley yields at six Minnesota sites (vega-datasets)."""
    return _from_vega("barley.json")


@example
def burtin() -> pl.DataFrame:
    """Three antibiotics against 16 bacteria (vega-datasets)."""
    return _from_vega("burtin.json")


@example
def cars() -> pl.DataFrame:
    """406 cars of 1970 to 1982 (vega-datasets)."""
    return _from_vega("cars.json")


@example
def crimea() -> pl.DataFrame:
    """Monthly deaths in the Crimean War, by cause (vega-datasets)."""
    return _from_vega("crimea.json")


@example
def driving() -> pl.DataFrame:
    """Miles driven and the price of petrol in the US, by year (vega-datasets)."""
    return _from_vega("driving.json")


@example
def iowa_electricity() -> pl.DataFrame:
    """Electricity made in Iowa, by year and source (vega-datasets)."""
    return _from_vega("iowa-electricity.csv")


@example
def la_riots() -> pl.DataFrame:
    """Deaths in the 1992 Los Angeles riots (vega-datasets)."""
    return _from_vega("la-riots.csv")


@example
def ohlc() -> pl.DataFrame:
    """Daily values of a volatility index in 2009 (vega-datasets)."""
    return _from_vega("ohlc.json")


@example
def seattle_temps() -> pl.DataFrame:
    """Hourly temperatures in Seattle in 2010 (vega-datasets)."""
    return _from_vega("seattle-temps.csv")


@example
def seattle_weather() -> pl.DataFrame:
    """Daily weather in Seattle, 2012 to 2015 (vega-datasets)."""
    return _from_vega("seattle-weather.csv")


@example
def sf_temps() -> pl.DataFrame:
    """Hourly temperatures in San Francisco in 2010 (vega-datasets)."""
    return _from_vega("sf-temps.csv")


@example
def stocks() -> pl.DataFrame:
    """Monthly prices of five shares (vega-datasets)."""
    return _from_vega("stocks.csv")


@example
def us_employment() -> pl.DataFrame:
    """Monthly US employment, by industry (vega-datasets)."""
    return _from_vega("us-employment.csv")


@example
def wheat() -> pl.DataFrame:
    """Playfair's prices of wheat, and wages (vega-datasets)."""
    return _from_vega("wheat.json")
