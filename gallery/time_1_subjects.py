"""Eight subjects, aligned and animated.

Each simulated subject holds one path in 40 features, at an angle of its own, so as recorded they
all go their own ways. Once they are aligned the path appears, and so does the loop that only the
patients go round. The test of a shared path is made on the features, since t-SNE can make
unrelated paths look alike. The knots at the ends are t-SNE's own.
"""

from hdgram import datasets, hd

subjects = hd(datasets.subjects()).impute().reduce("tsne").color("group")
recorded = subjects.animate(by="subject", tail=100)
aligned = subjects.align(by="subject").animate(tail=100)
chart = (recorded.style("As recorded") | aligned.style("Aligned")).style(
    "Alignment shows where patients leave the shared path"
)

if __name__ == "__main__":
    chart.show()
