"""Penguins in a grand tour.

Every frame is a true projection of the four measures. Pause it to read the loadings of a view
that you like.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.penguins())
    .normalize()
    .color("species")
    .tour()
    .style("Four measures of penguins, from every side")
)

if __name__ == "__main__":
    chart.show()
