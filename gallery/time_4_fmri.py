"""Two groups hear one story.

Thirty-six listeners share a path. They are hyperaligned, and averaged in two groups. With shrink=0
the groups match closely, but that fit does worse on rows that it has not seen. The default holds
the rotations back. Data: Simony and others (2016), as prepared for HyperTools.
"""

from hdgram import datasets, hd

aligned = hd(datasets.fmri()).align(by="subject", shrink=["auto", 0])
chart = (
    aligned.aggregate(["group", "time"])
    .smooth(9)
    .reduce(dims=3)
    .color("group")
    .animate(duration=15)
    .spin()
    .style("Two groups' brain activity during one story")
)

if __name__ == "__main__":
    chart.show()
