"""Eight subjects, aligned and animated.

Each subject's gaps are filled, its 40 features go through t-SNE, and its path is turned to
match the others. Compare isc with isc_null before you believe the match: smooth curves are easy
to align.
"""

from hdgram import datasets, hd

chart = hd(datasets.subjects()).impute().reduce("tsne").align(by="subject").color("group").animate()
