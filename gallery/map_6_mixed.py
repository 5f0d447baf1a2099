"""Penguins by numbers and categories at once.

Factor analysis of mixed data weighs four measurements alike with sex and island. Arrows are the
measurements, and each diamond is the mean of a category. Each species falls in two, by sex. Data:
Gorman, Williams and Fraser (2014), CC0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.penguins())
    .reduce("famd")
    .color("species")
    .axes()
    .style("Penguins by size, sex and island")
)

if __name__ == "__main__":
    chart.show()
