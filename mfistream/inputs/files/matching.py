"""Which file on disk is which file that was read before."""

import os

from mfistream.compression import split_compression
from mfistream.inputs.files.cursors import MARK_BYTES, Cursor
from mfistream.inputs.files.names import is_rotation
from mfistream.inputs.files.survey import File, by_log, signature_of

type Pairs = dict[File, Cursor]


def match(cursors: list[Cursor], files: list[File]) -> Pairs:
    """Pair each cursor with the file that holds what it has read, or else with a copy that holds the start of that."""
    untouched = {file.signature: file for file in files}
    pairs = {
        untouched.pop(cursor.signature): cursor
        for cursor in cursors
        if cursor.signature in untouched and not cursor.is_ignored
    }
    ignored, paired = [cursor for cursor in cursors if cursor.is_ignored], set(pairs.values())
    shunned = _match_ignored(ignored, [file for file in files if file not in pairs])
    moved = [
        cursor
        for cursor in reversed(cursors)
        if cursor.fingerprint.length and not (cursor.is_ignored or cursor in paired)
    ]
    # The further a cursor has got, the less likely is a match by chance.
    moved.sort(key=lambda cursor: (cursor.is_lost, -cursor.fingerprint.length))
    families = by_log(files)

    def holders_among(candidates: list[File], cursor: Cursor) -> list[File]:
        free = (file for file in candidates if file not in pairs)
        return [file for file in free if file.holds(cursor.fingerprint) and _may_be(cursor, file)]

    for cursor in moved:
        if holders := holders_among(families[cursor.log], cursor) or holders_among(files, cursor):
            pairs[_likeliest(cursor, [file for file in holders if file not in shunned] or holders)] = cursor
            paired.add(cursor)
    for cursor in (cursor for cursor in moved if cursor not in paired):
        older = [file for file in files if file not in pairs and not file.is_current]
        if copies := [file for file in older if file.stops_short_of(cursor.fingerprint) and _may_be(cursor, file)]:
            pairs[max(copies, key=lambda file: file.signature.modified)] = cursor
    return pairs | _match_ignored(ignored, [file for file in files if file not in pairs])


def _match_ignored(cursors: list[Cursor], files: list[File]) -> Pairs:
    untouched = {file.signature: file for file in files}
    pairs = {untouched.pop(cursor.signature): cursor for cursor in cursors if cursor.signature in untouched}
    for cursor in set(cursors).difference(pairs.values()):
        known = cursor.fingerprint
        for file in untouched.values():
            # So short a beginning, a header perhaps, says nothing about a file that is longer.
            is_telling = known.length >= MARK_BYTES or len(file.head) == known.length
            if (
                file.log == cursor.log
                and (is_telling or file.signature.inode == cursor.signature.inode)
                and file.holds(known)
            ):
                pairs[untouched.pop(file.signature)] = cursor
                break
    return pairs


def _may_be(cursor: Cursor, file: File) -> bool:
    """Content that could recur by chance needs the names to agree too."""
    is_distinctive = cursor.fingerprint.is_distinctive
    if file.log != cursor.log:
        same_name = os.path.basename(split_compression(file.path)[0]) == os.path.basename(cursor.log)
        return (is_distinctive or same_name or is_rotation(cursor.log, file.path)) and not _is_still_there(cursor)
    if file.is_current:
        return cursor.is_current and (is_distinctive or not cursor.is_lost)
    return is_distinctive or cursor.is_current or not cursor.is_lost


def _is_still_there(cursor: Cursor) -> bool:
    signature = signature_of(cursor.path)
    return signature is not None and File(cursor.path, cursor.log, cursor.log, signature).holds(cursor.fingerprint)


def _likeliest(cursor: Cursor, holders: list[File]) -> File:
    """A new log can begin as the old one did, so an older file is preferred, unless it is a mere copy of the log."""
    older = sorted((file for file in holders if not file.is_current), key=lambda file: file.signature.modified)
    for file in older:
        if file.signature.inode == cursor.signature.inode and not split_compression(file.path)[1]:
            return file
    current = next((file for file in holders if file.is_current), None)
    later = [file for file in older if file.signature.modified >= cursor.signature.modified]
    if not current:
        return (later or older)[0]
    rotated = (file for file in later if is_rotation(file.home, file.path) and not file.is_temporary)
    return next((file for file in rotated if not file.is_start_of(current)), current)
