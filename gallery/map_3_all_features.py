"""Every feature at once.

Parallel coordinates above every pair of features. Brush any pair, and the same flowers stand
out everywhere.
"""

from hdgram import datasets, hd

iris = hd(datasets.iris()).color("species")
chart = (
    (iris.parallel().style(height=180) & iris.splom().style(width=480))
    .brush()
    .style("Sepals and petals of 150 irises, in cm")
)

if __name__ == "__main__":
    chart.show()
