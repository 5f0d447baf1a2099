"""Where plots, legends and words stand, and how large each plot is."""
