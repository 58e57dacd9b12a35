"""CSV: `sniffing` and `opening` settle the separator and the header, and `reader` reads rows by their `columns`."""
