"""The transaction, time and adaptive windows, over one store."""
