"""The order in which a log's older files were written. Rotators number them either way, so names alone do not tell."""

from mfistream.inputs.files.names import counter_of, numbers_in
from mfistream.inputs.files.survey import File


def oldest_first(files: list[File], last_read: File | None, current: File | None) -> list[File]:
    """`last_read` is known to be older than all of `files`, and `current` newer."""
    if len(files) < 2:
        return files
    counters = {file: number for file in files if (number := counter_of(file.home, file.path)) is not None}
    by_name = sorted(files, key=lambda file: (-counters.get(file, 0), numbers_in(file.path)))
    anchor = counter_of(last_read.home, last_read.path) if last_read else None
    if anchor is not None and len(counters) == len(files):
        if anchor > max(counters.values()):
            return by_name
        if anchor < min(counters.values()):
            return by_name[::-1]
    # A folder that was copied has times in the order of its names, and the log's own is then the earliest.
    if current and current.signature.modified < min(file.signature.modified for file in files):
        return by_name
    return sorted(by_name, key=lambda file: file.signature.modified)
