"""How many dimensions are enough?

Distances between digits are well kept by ten components. Their nearest neighbours need many
more.
"""

from hdgram import datasets, hd

chart = hd(datasets.digits()).scree(30).style("What principal components keep of 64 pixels")

if __name__ == "__main__":
    chart.show()
