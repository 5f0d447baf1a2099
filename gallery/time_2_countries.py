"""Fifty years of longer lives and smaller families.

Each bubble is a country, and its area is the population. The table has every fifth year, and the
chart plays smoothly between them. Data: Gapminder, CC BY 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.gapminder())
    .with_columns(millions="population / 1e6")
    .xy("fertility", "life_expectancy")
    .color("region")
    .size("millions", largest=1600, title="people (millions)")
    .animate(by="country", tail=0)
    .style(
        "62 countries, 1955 to 2005",
        width=560,
        height=400,
        x_title="Children per woman",
        y_title="Life expectancy (years)",
    )
)

if __name__ == "__main__":
    chart.show()
