"""Ways to fill gaps, which are NaN. Observed cells never change."""
