"""Hollow or solid?

Shadows of a sphere and a ball look alike. A thin slice shows the ring of one and the disc of
the other, and the holes of a four-dimensional torus.
"""

from hdgram import hd, shapes

hollow = hd(shapes.sphere(3, 2000)).tour(slice=True).style("Hollow")
solid = hd(shapes.sphere(3, 2000, solid=True)).tour(slice=True).style("Solid")
torus = hd(shapes.torus(4, 4000)).tour(slice=0.15).style("4-D torus")
chart = ((hollow | solid) & torus).style("Slices through three shapes")

if __name__ == "__main__":
    chart.show()
