"""From t-SNE to MDS to PCA.

The same rows travel between three maps. Watch the digits that t-SNE keeps apart run together under
PCA, which can only show their shadows on a plane.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.digits())
    .reduce(["tsne", "mds", "pca"])
    .color("digit")
    .animate(on="method")
    .style("1,797 handwritten digits, on three maps", width=560, height=500, theme="dark")
)

if __name__ == "__main__":
    chart.show()
