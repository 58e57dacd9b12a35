"""Where bytes come from, and one reader for each format. All of them yield the same batches."""
