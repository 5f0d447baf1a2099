"""A scene becomes Vega-Lite, and files."""
