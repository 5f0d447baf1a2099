"""Mushrooms under four reductions.

The colours are k-means clusters of the one-hot traits, found before any reduction. The linear
maps pile four of them together. MDS keeps them apart, and t-SNE splits them further. Data: UCI
Machine Learning Repository, CC BY 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.mushrooms(), exclude="class")
    .cluster(k=6)
    .reduce(["pca", "ica", "tsne", "mds"])
    .color("cluster")
    .tooltip("class")
    .style("Six clusters of 8,124 mushrooms, on four maps")
)

if __name__ == "__main__":
    chart.show()
