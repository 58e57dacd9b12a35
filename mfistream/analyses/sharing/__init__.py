"""How windows that overlap come to share one search, and are mined while more is read."""
