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

chart = (
    cells.reduce("umap").color("cluster").label("cluster", markers=2, size=11)
    | cells.xy("cluster", "CD79A").color("cluster").violin()
) & cells.heatmap("cluster", dots=True)
