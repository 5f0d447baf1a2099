"""Factors against their members.

Thirty measures of cell nuclei fall into four correlated groups. A factor that lies far from its
members on some statistic stands for them poorly in that respect.
"""

from hdgram import datasets, hd

cells = hd(datasets.breast_cancer()).normalize()
chart = (cells.correlations() | cells.factors(4, "model").profile()).style(
    "Thirty measures of 569 breast biopsies"
)

if __name__ == "__main__":
    chart.show()
