"""From a snapshot and a query to a report."""
