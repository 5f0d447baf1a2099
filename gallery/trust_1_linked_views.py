"""t-SNE beside PCA, brushed together.

Drag a rectangle round an island on the left. On the right, the same rows lie among others: a
plane holds under a third of the variance.
"""

from hdgram import datasets, hd

digits = hd(datasets.digits()).color("digit")
chart = (
    (digits.reduce("tsne") | digits.reduce("pca"))
    .brush()
    .style("The same handwritten digits, by t-SNE and by PCA")
)

if __name__ == "__main__":
    chart.show()
