"""Hypercubes of three to six dimensions.

Edges join the corners that are closest in the full space. Each cube is reduced to three
dimensions, and dragging any one turns them all.
"""

from hdgram import hd, shapes

a, b, c, d = (
    hd(shapes.cube(n))
    .reduce("mds", dims=3)
    .edges(width=1.3)
    .style(f"{n}-D", caption=False, x_title="", y_title="", z_title="")
    for n in range(3, 7)
)
chart = ((a | b) & (c | d)).style("Cubes of three to six dimensions", azimuth=22, elevation=14)

if __name__ == "__main__":
    chart.show()
