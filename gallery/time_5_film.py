"""A film, and a brain that watches it.

The brain has other features, fewer samples and a lag. Once it is resampled, shifted and aligned
onto the film, the two paths run together. The script also rebuilds the last frames, which the
alignment never saw, from the brain alone.
"""

import polars as pl

from hdgram import datasets, hd

in_step = hd(datasets.film()).resample(240).shift({"brain": -6})
onto_film = {"method": "procrustes", "to": "film", "scale": True}
chart = in_step.align(**onto_film).reduce(dims=3).lines().style("A simulated brain follows a film")

rows, is_late = in_step.collect(), pl.col("time") >= 200
fitted = hd(rows.filter(~is_late)).align(**onto_film).fit()
rebuilt = fitted.transform(rows.filter(is_late)).filter("dataset = 'brain'").to_numpy()

if __name__ == "__main__":
    chart.show()
