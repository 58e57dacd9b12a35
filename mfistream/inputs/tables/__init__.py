"""Inputs that are no lines of text: Parquet files, workbooks and data frames."""
