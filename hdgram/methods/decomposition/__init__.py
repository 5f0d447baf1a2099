"""Linear reductions: components, factors and parts."""
