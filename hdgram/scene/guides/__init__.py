"""What helps to read a chart: outlines, room for words, and a description."""
