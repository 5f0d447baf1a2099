"""One file per step, which turns a table into a table, and the runner that chains them."""
