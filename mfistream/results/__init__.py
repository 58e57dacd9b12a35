"""Each kind of report as a value: its columns and rows, and the forms in which Python can have them."""
