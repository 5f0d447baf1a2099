"""Factors by region and by measure.

The 315 anatomical features are summed up two ways, and set against 42 test scores. Memory
follows one region, and speed follows one measure.
"""

from hdgram import datasets, hd

brains = hd(datasets.brain_regions(), feature_info=datasets.brain_regions(info=True)).normalize()
scores = brains.dimensions().filter("test IS NOT NULL")
by_region, by_measure = (
    brains.factors(group).correlations(against=scores).style(f"By {group}")
    for group in ("region", "measure")
)
chart = (by_region & by_measure).style("Simulated brain anatomy against test scores")

if __name__ == "__main__":
    chart.show()
