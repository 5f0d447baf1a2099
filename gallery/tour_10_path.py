"""A tour's own path.

A one-dimensional view of three features is a point on a sphere. On the right, that point moves
along great circles while the densities on the left change with it.
"""

from hdgram import datasets, hd

tour = (
    hd(datasets.iris(), exclude="sepal_width")
    .normalize()
    .color("species")
    .tour(dims=1, frames=200, duration=15)
)
path = hd(tour.path()[:, :, 0].round(3)).animate(trail=True, duration=15)
sphere = path.style(
    equal=True, x_title="sepal length", y_title="petal length", z_title="petal width"
)
chart = (tour.style(width=360) | sphere).style("Irises along one moving direction")

if __name__ == "__main__":
    chart.show()
