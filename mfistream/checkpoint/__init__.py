"""The state file: a tree of typed records and named sections, which is added to rather than rewritten."""
