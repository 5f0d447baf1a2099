"""One file for each mark, and what several of them share."""
