"""Eight subjects, aligned and animated.

Each subject's gaps are filled, its 40 features go through t-SNE, and its path is turned to
match the others. Here isc_null is nearly as high as isc, so the match proves little: a loop
shifted in time is the same loop, turned.
"""

from hdgram import datasets, hd

chart = hd(datasets.subjects()).impute().reduce("tsne").align(by="subject").color("group").animate()
