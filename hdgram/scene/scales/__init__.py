"""How rows look: channels, the scales that they make, and colours."""
