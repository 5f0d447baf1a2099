"""A t-SNE in the penguins' own space.

The map on the right is cut into hexagons, and each is placed at the mean of its penguins. The
mesh shows how the flat map folds to fit four dimensions.
"""

from hdgram import datasets, hd

penguins = hd(datasets.penguins()).normalize().color("species")
tsne = penguins.reduce("tsne")
chart = (
    (penguins.tour().model(tsne) | tsne.model(tsne))
    .brush()
    .style("A t-SNE, laid back into the data")
)

if __name__ == "__main__":
    chart.show()
