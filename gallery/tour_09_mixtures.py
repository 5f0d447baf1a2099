"""Two mixture models, compared.

One model gives all clusters one shape, and the other makes them spheres. Click a cell off the
diagonal to see which penguins they disagree on.
"""

from hdgram import datasets, hd

models = (
    hd(datasets.penguins())
    .normalize()
    .cluster("gmm", 3, "tied", covariance="tied")
    .cluster("gmm", 3, "spherical", covariance="spherical")
)
tied, spherical = (models.color(name).tour().ellipse(0.8) for name in ("tied", "spherical"))
chart = ((tied & spherical) | models.crosstab("tied", "spherical")).style(
    "Penguins under two Gaussian mixtures"
)

if __name__ == "__main__":
    chart.show()
