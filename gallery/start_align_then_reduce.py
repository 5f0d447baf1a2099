"""Align first, then reduce.

Aligning all 40 features before the PCA recovers the path that the subjects share. Halfway
along, the patients go round a loop. Drag the cube to turn it.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.subjects())
    .align(by="subject")
    .smooth(7)
    .reduce(dims=3)
    .color("group")
    .animate(trail=True)
)
