"""Formats known by sight, so that a message can name them, or `explain` read them."""

import re

from mfistream.inputs.settings import InputSettings

SIGNATURE_BYTES = 16

_AS_CSV = "save it as CSV"
_SIGNATURES = {
    b"PAR1\x15": "a Parquet file; give --input parquet",
    b"ARROW1\0": f"an Arrow file; {_AS_CSV}",
    b"SQLite format 3\0": "an SQLite database; save a table as CSV",
    b"\xd0\xcf\x11\xe0": f"an old Excel file (xls); {_AS_CSV}",
    b"PK\x03\x04": "a zip file; end its name in .zip, or for a spreadsheet give --input xlsx",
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

_NAMES = {
    "w3c": "a W3C log, as IIS and Zeek write",
    "arff": "Weka's ARFF",
    "access": "a web server's access log",
    "logfmt": "logfmt",
}
_ANYWHERE = {
    rb"#[Ff]ields:?[ \t]+\S+[ \t]+\S": "w3c",
    rb"(?i:@relation|@attribute[ \t]+\S+)[ \t]+\S+[ \t]*$|(?i:@attribute)[ \t].*\{": "arff",
}
_UNLESS_SPLIT_AT_SPACES = {
    rb'([^ ,;"]+ ){3,4}\[\d\d/\w{3}/\d{4}:[^]]+\] "': "access",
    rb'(?=[\w.]+=\S* [\w.]+=|[\w.]+="[^"]*" [\w.]+=)(.* )?[\w.]+="[^"]* ': "logfmt",
}
# Such lines could be baskets, so they count only where records are asked for.
_PERHAPS = {rb'(\S+ ){0,4}[\w.@-]+=("[^"]*"|\S*) +[\w.@-]+=': "logfmt", rb".*[,;|\t]": "csv"}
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
    if (b"#" in line or b"@" in line or b'"' in line) and (name := _first_fitting(patterns, line)):
        return f"{_NAMES[name]}; give --input {name}"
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


def whole_file_format(start: bytes) -> str | None:
    return "parquet" if start.startswith(b"PAR1\x15") else "xlsx" if start.startswith(b"PK\x03\x04") else None


def likeliest_format(text: bytes, needs_records: bool) -> str | None:
    """By the first line that is no remark. None says that there is none."""
    for found in re.finditer(rb"(?m)^[ \t]*(\S.{0,2000})", text):
        patterns = _ANYWHERE | {rb'\{\s*["}]|\[\s*["\d\]].*\]\s*$': "jsonl"} | _UNLESS_SPLIT_AT_SPACES
        if name := _first_fitting(patterns, found[1]):
            return name
        if not found[1].startswith((b"#", b"%", b"@")):
            later = text[found.start() :].split(b"\n", 3)[:3] if needs_records else []  # the first may be a title
            return next(filter(None, (_first_fitting(_PERHAPS, line[:2000]) for line in later)), "fimi")
    return None


def _first_fitting(patterns: dict[bytes, str], line: bytes) -> str | None:
    return next((name for pattern, name in patterns.items() if re.match(pattern, line)), None)


def _has_a_utility_each(line: bytes) -> bool:
    items, _, utilities, *_ = line.split(b":")
    return len(items.split()) == len(utilities.split())
