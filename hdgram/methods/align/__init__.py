"""Maps that bring groups of paired rows into one space."""
