"""docs/tutorial.md as a notebook."""

import re
from pathlib import Path

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


def notebook() -> dict[str, object]:
    parts = re.split(r"(?s)```python\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"))
    code = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells = [
        {
            **(code if place % 2 else {"cell_type": "markdown"}),
            "id": f"cell-{place}",
            "metadata": {},
            "source": part.strip(),
        }
        for place, part in enumerate(parts)
        if part.strip()
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
