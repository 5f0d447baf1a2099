"""Blood cells, from counts to cell types.

Half of these cells were treated with interferon, which Harmony takes out. Each cluster is named by
its markers: CD79A marks B cells, GNLY NK cells, and TYROBP or FCGR3A monocytes. Data: Kang and
others (2018), as sampled for the Harmony package.
"""

from hdgram import datasets, hd

prepared = hd(datasets.pbmc()).normalize("counts").select(top=2000, rank="dispersion")
cells = (
    prepared.reduce(dims=30)
    .align(by="condition", method="harmony")
    .cluster("leiden", resolution=0.5)
)
markers = cells.markers("cluster").collect()

named = cells.reduce("umap", min_dist=0.5).color("cluster").label("cluster", markers=2)
one_gene = cells.xy("cluster", "CD79A").color("cluster").violin()
every_marker = cells.heatmap("cluster", dots=True)
chart = ((named | one_gene.style(y_title="CD79A (log counts)")) & every_marker).style(
    "Cell types among 2,000 blood cells"
)

if __name__ == "__main__":
    chart.show()
