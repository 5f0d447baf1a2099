"""A Klein bottle in stereo.

Look through the page until the two pictures merge. In four dimensions, the bottle does not
cross itself.
"""

from hdgram import hd, shapes

chart = (
    hd(shapes.klein_bottle(1500), ["x1", "x2", "x3", "x4"])
    .color("x4", palette="coolwarm")
    .tour(dims=3)
    .style("A Klein bottle in four dimensions")
)

if __name__ == "__main__":
    chart.show()
