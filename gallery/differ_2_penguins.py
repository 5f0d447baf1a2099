"""Penguins by island.

Gentoos live only on Biscoe and chinstraps only on Dream. Adélies are alike on all three
islands. Data: Gorman, Williams and Fraser (2014), CC0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.penguins())
    .normalize()
    .color("species")
    .facet("island")
    .style("Penguins of three Antarctic islands")
)

if __name__ == "__main__":
    chart.show()
