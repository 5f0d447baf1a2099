"""One file, or folder, for each verb that changes the table."""
