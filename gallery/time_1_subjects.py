"""Eight subjects, aligned and animated.

Each subject's gaps are filled, its 40 features go through t-SNE, and its path is turned to
match the others. Halfway along, the patients go round a loop. The test of a shared path is made on
the features, since t-SNE can make unrelated paths look alike.
"""

from hdgram import datasets, hd

chart = hd(datasets.subjects()).impute().reduce("tsne").align(by="subject").color("group").animate()
