"""R's answers on ordination, and the tables that it was given."""

import json

import polars as pl

from tests.conftest import SHARED, needs

FOLDER = SHARED / "oracles" / "ordination"


def from_r(key):
    needs(FOLDER.is_dir(), f"the reference values are not in {FOLDER}")
    return json.loads((FOLDER / "values.json").read_text(encoding="utf-8"))[key]


def table(name):
    needs(FOLDER.is_dir(), f"the reference values are not in {FOLDER}")
    return pl.read_csv(FOLDER / f"{name}.csv")
