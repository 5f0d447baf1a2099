"""A ten-dimensional ball, with and without sage.

The ball is evenly filled, and every shadow of it piles up in the middle. The sage transform
undoes that.
"""

from hdgram import hd, shapes

chart = (
    hd(shapes.sphere(10, 2000, solid=True))
    .tour(sage=[False, True])
    .style("Shadows of a ten-dimensional ball")
)

if __name__ == "__main__":
    chart.show()
