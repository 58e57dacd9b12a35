"""What a report says of a window: its itemsets, their rules, or what changed."""
