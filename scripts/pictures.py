"""The README's pictures. Each is drawn from the variables of one example, into a folder."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from hdgram.render.raster.png import as_png


def cells(example: dict[str, Any], folder: Path) -> None:
    _save(_small(example["named"], "Blood cells, named by their markers"), folder / "cells.webp")


def questions(example: dict[str, Any], folder: Path) -> None:
    topics = example["questions"].cluster("leiden", metric="cosine", resolution=0.12)
    chart = topics.reduce("umap", min_dist=0.5).color("cluster").label("cluster", words="text")
    _save(_small(chart, "Questions to a bank, named by their words"), folder / "questions.webp")


def subjects(example: dict[str, Any], folder: Path) -> None:
    chart = _small(example["aligned"], "Eight subjects aligned: patients take a loop")
    chart.save(folder / "headline.gif", fps=8, scale=1.3)


def _small(chart: Any, title: str) -> Any:
    """The three stand in a row, where a caption could not be read."""
    return chart.style(title, width=400, height=330, legend=False, caption=False)


def _save(chart: Any, path: Path) -> None:
    Image.open(io.BytesIO(as_png(chart._scene(), 2))).convert("RGB").save(path, quality=80)


PICTURES = {"cluster_1_cells": cells, "cluster_2_questions": questions, "time_1_subjects": subjects}
