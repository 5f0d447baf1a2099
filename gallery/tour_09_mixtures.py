"""Two mixture models, compared.

One model gives all clusters one shape, and the other makes them spheres. Click a small count in
either table to see which penguins that model puts with another species.
"""

from hdgram import datasets, hd

models = (
    hd(datasets.penguins().drop_nulls("body_mass_g"))
    .normalize()
    .cluster("gmm", 3, "tied", covariance="tied")
    .cluster("gmm", 3, "spherical", covariance="spherical")
)
tied, spherical = (
    models.color(name).tour().ellipse(0.8) | models.crosstab("species", name)
    for name in ("tied", "spherical")
)
chart = (tied & spherical).style("Penguins under two Gaussian mixtures")

if __name__ == "__main__":
    chart.show()
