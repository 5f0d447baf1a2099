"""Hollow or solid?

Shadows of a sphere and a ball look alike. A thin slice shows the ring of one and the disc of
the other.
"""

from hdgram import hd, shapes

hollow = hd(shapes.sphere(3, 2000)).tour(slice=True).style("Hollow")
solid = hd(shapes.sphere(3, 2000, solid=True)).tour(slice=True).style("Solid")
chart = (hollow | solid).style("Slices through a sphere and a ball")

if __name__ == "__main__":
    chart.show()
