"""Two groups hear one story.

Thirty-six listeners are hyperaligned and averaged in two groups. With shrink=0 isc is high, but
isc_null shows that listeners shifted in time would match nearly as well. The default holds the
rotations back, and its smaller isc is well above its null. Data: Simony and others (2016), as
prepared for HyperTools.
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
)
