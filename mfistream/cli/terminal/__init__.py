"""What is drawn for people: tables, progress and the dashboard."""
