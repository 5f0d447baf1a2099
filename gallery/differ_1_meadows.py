"""Dune meadows under four kinds of management.

Meadows with like plants lie together. Management accounts for a third of the differences between
them, which shuffled labels almost never do, and the topsoil deepens along the arrow. Data: Jongman,
ter Braak and van Tongeren (1987), as kept in vegan.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.dune(), exclude="depth")
    .reduce("mds", metric="braycurtis", ordinal=True)
    .color("management")
    .hull()
    .axes(["depth"])
    .test("management")
    .style("Management shapes a meadow's plants")
)

if __name__ == "__main__":
    chart.show()
