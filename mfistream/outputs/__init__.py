"""One writer for each format, and the places that reports go to."""
