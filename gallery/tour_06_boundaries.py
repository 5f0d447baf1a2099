"""LDA against a tree.

The shading is what each classifier predicts in the plane of the slice. LDA cuts with flat walls
at any angle, and the tree with boxes along the measures.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.penguins())
    .normalize()
    .color("species")
    .tour()
    .boundary(["lda", "tree"])
    .style("Where two classifiers part the penguins")
)

if __name__ == "__main__":
    chart.show()
