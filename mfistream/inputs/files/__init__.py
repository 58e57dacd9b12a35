"""Bytes and lines from files and pipes, and where a run stands in each file through rotation."""
