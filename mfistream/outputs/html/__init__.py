"""The page for people who have no terminal: one file that needs no network."""
