"""One file per mark: its record, and the layers that it draws."""
