"""Twenty cities warm together.

Each point of the path is 20 cities' temperatures, smoothed over five years. It drifts from blue
to red along one direction, which the right-hand plot shows to be the mean temperature. Data:
Berkeley Earth, CC BY-NC 4.0.
"""

from hdgram import datasets, hd

cities = datasets.temperatures().columns[2:]
mean = "(" + " + ".join(f'"{city}"' for city in cities) + ") / 20"
climate = (
    hd(datasets.temperatures())
    .filter("year >= 1875")
    .normalize("center")
    .smooth(60, on="date")
    .filter("year BETWEEN 1878 AND 2010")
)
path = climate.impute().with_columns(warming=mean).reduce(dims=3).color("year", palette="RdBu_r")
by_city = (
    climate.unpivot().xy("date", "value").lines(by="dimension").color("dimension", title="city")
)
trend = (
    path.xy("dim1", "warming").trend("lowess").style(y_title="Mean of the cities (°C above usual)")
)
history = by_city.style(width=720, height=300, y_title="°C above the city's mean")
chart = ((path.lines() | trend) & history).style("Temperatures of 20 cities, 1878 to 2010")

if __name__ == "__main__":
    chart.show()
