"""From records to transactions, whatever their source: conditions, times, groups and the names of items."""
