"""Handwritten digits.

No two or three pixels tell the digits apart, and all 64 together do.
"""

from hdgram import datasets, hd

rows = hd(datasets.digits()).color("digit")
slices = rows.xy("pixel_2_4", "pixel_4_4").style("Two raw features") | rows.xy(
    "pixel_2_4", "pixel_4_4", "pixel_5_2"
).style("Three")
chart = slices & rows.reduce("tsne", perplexity=[5, 30, 100])
