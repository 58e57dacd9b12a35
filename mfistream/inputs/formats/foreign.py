"""Formats that no reader reads, known by sight so that a message can name them."""

from __future__ import annotations

import re

from mfistream.inputs.settings import InputSettings

SIGNATURE_BYTES = 16

_AS_CSV = "save it as CSV"
_SIGNATURES = {
    b"PAR1\x15": f"a Parquet file; {_AS_CSV}",
    b"ARROW1\0": f"an Arrow file; {_AS_CSV}",
    b"SQLite format 3\0": "an SQLite database; save a table as CSV",
    b"\xd0\xcf\x11\xe0": f"an old Excel file (xls); {_AS_CSV}",
    b"PK\x03\x04": "a zip file; unzip it, or if it is a spreadsheet (xlsx, ods), save it as CSV",
    b"%PDF-1.": "a PDF file; export the data as CSV",
    b"\x1f\x8b": "compressed with gzip; pipe it through gzip -dc, or end its name in .gz",
    b"BZh91AY": "compressed with bzip2; pipe it through bzip2 -dc, or end its name in .bz2",
    b"\xfd7zXZ": "compressed with xz; pipe it through xz -dc, or end its name in .xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it through zstd -dc, or end its name in .zst",
}
_WIDE_TEXT = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"([^\0]\0){2}": "utf-16-le",
    rb"(\0[^\0]){2}": "utf-16-be",
}

_CONVERT = "which is not read as it stands; convert it to CSV or JSON lines"
_ANYWHERE = {
    rb"#[Ff]ields:?[ \t]+\S+[ \t]+\S": (
        "a W3C log, as IIS and Zeek write; make its #Fields line a header with "
        "sed -E 's/^#[Ff]ields:?[[:blank:]]//; /^#/d' and read that with --input csv and its --separator"
    ),
    rb"(?i:@relation|@attribute[ \t]+\S+)[ \t]+\S+[ \t]*$|(?i:@attribute)[ \t].*\{": f"Weka's ARFF, {_CONVERT}",
}
_UNLESS_SPLIT_AT_SPACES = {
    rb'([^ ,;"]+ ){3,4}\[\d\d/\w{3}/\d{4}:[^]]+\] "': f"a web server's access log, {_CONVERT}",
    rb'(?=[\w.]+=\S* [\w.]+=|[\w.]+="[^"]*" [\w.]+=)(.* )?[\w.]+="[^"]* ': f"logfmt, {_CONVERT}",
}
_SPMF = {
    rb"\d+( \d+)*:-?[\d.]+:-?[\d.]+( -?[\d.]+)*(:\d+)?\s*$": "with utilities; keep just the items with cut -d: -f1",
    rb"\d+( \d+)*\|\d+\s*$": "with times; keep just the items with cut -d'|' -f1",
    rb"((<\d+> )?(\d+ )+-1 )+-2\s*$": "of sequences; make each itemset a line with sed 's/ -1 /\\n/g; s/-2//'",
}
_ORANGE = rb"(?=.*\w=[\d.]+\s*(,|$))(.*,)?[^=,]+(,|$)"


def binary_format(start: bytes, settings: InputSettings) -> str | None:
    """What an input that starts with these bytes is, with the remedy."""
    for signature, description in _SIGNATURES.items():
        if start.startswith(signature):
            return description
    if settings.encoding.startswith(("utf-16", "utf-32")) or (start.isascii() and b"\0" not in start):
        return None
    for pattern, encoding in _WIDE_TEXT.items():
        if re.match(pattern, start):
            return f"{encoding.upper()} text; give --encoding {encoding}"
    return None


def text_format(line: bytes, input_format: str, settings: InputSettings, source: str) -> str | None:
    """What an input with this line is, with the remedy. `--input fimi` says to take any line as it comes."""
    if settings.input == "fimi":
        return None
    patterns = _ANYWHERE | ({} if settings.separator else _UNLESS_SPLIT_AT_SPACES)
    for pattern, description in patterns.items() if b"#" in line or b"@" in line or b'"' in line else ():
        if re.match(pattern, line):
            return description
    for pattern, description in _SPMF.items() if input_format == "fimi" and re.search(rb"[:|-]", line) else ():
        if re.match(pattern, line) and (b":" not in line or _has_a_utility_each(line)):
            return f"SPMF's format {description} (or give --input fimi if it is not)"
    if (
        b"=" in line
        and (source.endswith(".basket") or (input_format == "fimi" and b", " in line))
        and re.match(_ORANGE, line)
    ):
        return "Orange's basket format; drop the quantities with sed -E 's/=[0-9.]+//g' and read that with --input csv"
    return None


def _has_a_utility_each(line: bytes) -> bool:
    items, _, utilities, *_ = line.split(b":")
    return len(items.split()) == len(utilities.split())
