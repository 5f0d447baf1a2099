"""The README's pictures. Each is drawn from the variables of one example, into a folder."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from hdgram.render.raster.png import as_png


def cells(example: dict[str, Any], folder: Path) -> None:
    _save(example["named"], "Blood cells, named by their markers", 440, folder / "cells.webp")


def questions(example: dict[str, Any], folder: Path) -> None:
    _save(
        example["chart"],
        "Questions to a bank, named by their words",
        660,
        folder / "questions.webp",
    )


def subjects(example: dict[str, Any], folder: Path) -> None:
    chart = example["aligned"].style("Eight subjects, aligned", width=380, height=370)
    chart.save(folder / "headline.gif", fps=8)


def _save(chart: Any, title: str, width: int, path: Path) -> None:
    scene = chart.style(title, width=width, height=0.85 * width, legend=False)._scene()
    Image.open(io.BytesIO(as_png(scene, 900 / width))).convert("RGB").save(path, quality=75)


PICTURES = {"cluster_1_cells": cells, "cluster_2_questions": questions, "time_1_subjects": subjects}
