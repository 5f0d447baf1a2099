"""A tour of maps.

Each cell of a grid is shaded by one projection of four fields. The tour climbs the skewness
index, and finds a storm that no single field shows.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.weather(), exclude=["east", "north"])
    .normalize("sphere")
    .tour("guided", dims=1, index="skewness")
    .xy("east", "north")
    .style("Four simulated weather fields, mixed")
)

if __name__ == "__main__":
    chart.show()
