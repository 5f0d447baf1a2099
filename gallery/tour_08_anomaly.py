"""An outlier that no pair of axes shows.

In every pair of features, the odd row is in the thick of the others. The anomaly tour turns to
the direction in which it leaves the reference ellipsoid.
"""

import numpy as np

from hdgram import datasets, hd

order = ["usual", "odd"]
rows = hd(datasets.hidden_outlier()).color("row", ["gray", "#d55e00"], order, highlight="odd")
rows = rows.size("row", order=order, largest=100)
covariance = np.eye(6) - (1 - 0.12**2) / 6
chart = (
    rows.splom().style(width=420)
    | rows.tour("anomaly", reference=(np.zeros(6), covariance.round(4)))
).style("One odd row among 400")

if __name__ == "__main__":
    chart.show()
