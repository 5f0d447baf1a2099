"""Where rows go: their positions, and the coordinate system that is fitted around them."""
