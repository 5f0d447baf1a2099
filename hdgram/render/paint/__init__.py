"""Vega draws the guides, and Agg paints the marks: for video, and for stills of many marks."""
