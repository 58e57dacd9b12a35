"""From the windows that are due to their reports: itemsets, rules or explanations, or their changes."""
