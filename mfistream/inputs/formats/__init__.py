"""One reader for each format. A reader finds the records in lines of text, and hands them to shaping."""
