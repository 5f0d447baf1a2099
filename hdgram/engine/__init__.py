"""What every step is built on, and what runs a chain of them."""
