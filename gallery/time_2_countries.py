"""Invented countries through the years.

A country-by-year table plays smoothly between its five-year steps, on a log axis.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.countries())
    .xy("income", "life", log="x")
    .color("region")
    .size("population", largest=1200)
    .animate(by="country", tail=0)
    .style(width=560)
)
