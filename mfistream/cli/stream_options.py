"""The options that `mine` and `explain` share: for a window, input, output and running unattended."""

import click

from mfistream.cli.params import COUNT, ITEM, NAMES, PATH, SIZE, Option, option, section
from mfistream.cli.query_options import form, limit

WINDOW = section(
    "Window and schedule",
    option(
        "--window",
        metavar="N|DURATION",
        help="The latest N transactions (20K) or length of time (15m; s, m, h, d, w).  [everything]",
    ),
    option(
        "--every",
        metavar="N|DURATION",
        help="Report when the window fills, then this often. SIGUSR1 and the end of input also report.",
    ),
    option("--by", type=NAMES, default=(), metavar="A[,B]", help="A window for each value of these columns."),
    option("--partial", is_flag=True, help="Also report while the window fills."),
    option("--unit", metavar="DURATION", help="The step in which a time window slides.  [1s]"),
    option(
        "--lateness", metavar="DURATION", help="Hold each report this long, for transactions that come out of order."
    ),
    option("--idle", metavar="DURATION", help="After this much silence, let the input's time follow the clock."),
)
INPUT = section(
    "Input",
    option(
        "--input",
        type=click.Choice(["fimi", "csv", "jsonl", "access", "logfmt", "w3c", "arff", "parquet", "xlsx", "ibm"]),
        help="The format.  [by extension, else fimi: items split by white space]",
    ),
    option("--pattern", metavar="REGEX", help="Read any line, with a column for each group like (?P<status>\\d+)."),
    option("--sheet", metavar="NAME", help="Of an xlsx file; a name, or a number from 1.  [the first]"),
    option("--encoding", default="utf-8", metavar="NAME", help="Such as cp1252 or utf-16.  [utf-8]"),
    option(
        "--exclude",
        type=ITEM,
        metavar="GLOB",
        multiple=True,
        help="Drop matching items; their transactions still count. Repeatable.",
    ),
    option("--ignore-case", is_flag=True, help="Fold items to lower case."),
    option("--max-basket", type=COUNT, help="Leave out transactions with more items than this."),
    option("--keep-empty", is_flag=True, help="Count empty rows as transactions."),
    option("--on-error", type=click.Choice(["stop", "skip"]), default="stop", help="What to do at a bad line.  [stop]"),
    option(
        "--time-column",
        metavar="COLUMN",
        help="Where the time is; Date,Time joins two.  [a log's own, else the clock on arrival]",
    ),
    option("--time-format", metavar="FORMAT", help="epoch, excel or a pattern such as '%d/%m/%Y %H:%M'."),
    option(
        "--timezone", default="UTC", metavar="ZONE", help="For times that name none, and for days and weeks.  [UTC]"
    ),
)
RECORDS = section(
    "Records (a column is a name, a number from 1, a dotted path, @weekday or @hour)",
    option(
        "--id-column", type=NAMES, default=(), metavar="A[,B]", help="The rows that share this id are one transaction."
    ),
    option("--item-column", metavar="COLUMN", help="The column that holds the item, or the array of items."),
    option(
        "--item-separator",
        metavar="TEXT",
        help="Split that column, or a basket's cells, at this; none keeps them whole.",
    ),
    option("--columns", type=NAMES, default=(), help="Make items like A=value of these columns, or of all with '*'."),
    option(
        "--bin",
        multiple=True,
        metavar="COLUMN=A,B",
        help="Make ranges of a column's numbers: latency=100,500 gives three items. Repeatable.",
    ),
    option("--one-hot", is_flag=True, help="Items are the names of the columns that hold a true value or a quantity."),
    option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep matching records, like 'Quantity>0'; = != < <= > >=, or ~ !~ for a glob. Repeatable.",
    ),
    option(
        "--fill-down",
        type=NAMES,
        default=(),
        help="Columns of --where that only the first row of an id fills; 0 for none.  [by the file]",
    ),
    option("--separator", metavar="CHARACTER", help="Between cells.  [comma, semicolon, tab or bar]"),
    option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    option("--skip-columns", type=NAMES, default=(), help="Columns that hold no items; 0 for none."),
)
UNATTENDED = section(
    "Running unattended",
    option(
        "--state",
        type=PATH,
        metavar="FILE",
        help="Go on from, and save, the window and the place reached in each file.",
    ),
    option("--follow", is_flag=True, help="Keep reading growing files, through rotation and truncation."),
    option(
        "--complete", is_flag=True, help="With --state, count a last line that has no newline, or a last group, now."
    ),
    limit(),
    option("--max-memory", type=SIZE, help="A bound on the process, such as 500M."),
    option("--threads", type=click.IntRange(1, 256), metavar="N", help="[the usable cores]"),
    option("--adaptive", is_flag=True, help="RA-FIG: let the window's size follow load and memory."),
    option("--min-window", type=COUNT, help="For --adaptive.  [a tenth of --window]"),
    option("--max-window", type=COUNT, help="For --adaptive.  [--window]"),
    option("--basic-windows", type=COUNT, help="The window slides, and reports, by one of this many parts.  [10]"),
    option("--adaptive-target", type=float, metavar="FACTOR", help="The adaptation factor to hold.  [0.4]"),
)


def output(*others: Option) -> list[click.Parameter]:
    return section(
        "Output",
        option(
            "-o",
            "--output",
            type=PATH,
            metavar="FILE",
            help="Holds the latest report; {report} or {key} in the name gives each its own.",
        ),
        option("--append", is_flag=True, help="Add every report to that file."),
        form(),
        *others,
        option("--live", is_flag=True, help="Show a dashboard, redrawn in place."),
        option("--stats", is_flag=True, help="End with a summary on stderr."),
        option("-q", "--quiet", is_flag=True, help="Show no progress or advice; errors and losses are still told."),
    )
