"""A scene as pixels, for PNG and video. Vega lays out the chart, and its marks are painted here."""
