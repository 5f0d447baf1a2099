"""A guided tour towards the species.

The tour climbs the LDA index, and rests where the species lie farthest apart. The ellipses are
shadows of four-dimensional ones.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.penguins())
    .normalize()
    .color("species")
    .tour("guided", index="lda")
    .ellipse()
    .style("The view that best parts three species")
)

if __name__ == "__main__":
    chart.show()
