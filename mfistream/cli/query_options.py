"""The options that say what to mine, which `mine` and `inspect` share."""

import click

from mfistream.cli.params import COUNT, ITEM, Option, option, section


def threshold() -> list[click.Parameter]:
    return section(
        "Threshold",
        option("--support", metavar="SHARE", help="The least share of the window: 0.001 or 0.1%."),
        option("--min-count", type=COUNT, help="The least number of transactions. With --support, the higher applies."),
        option("--top", type=COUNT, metavar="K", help="The K most frequent. It needs no threshold, but may have one."),
    )


def results(*others: Option) -> list[click.Parameter]:
    return section(
        "What to mine",
        option(
            "--target",
            type=click.Choice(["all", "closed", "maximal"]),
            default="all",
            help="Closed: no superset is as frequent. Maximal: no superset is frequent.  [all]",
        ),
        option("--min-size", type=COUNT, default=1, help="The fewest items in an itemset."),
        option("--max-size", type=COUNT, help="The most items in an itemset."),
        option("--with", "containing", type=ITEM, multiple=True, help="Only itemsets that hold this item. Repeatable."),
        *others,
        option("--rules", is_flag=True, help="Association rules. With a threshold, --top keeps the first by --rank."),
        option(
            "--significant",
            is_flag=True,
            default=None,
            help="Only rules that beat chance and each simpler rule. Adds p.",
        ),
        option(
            "--rank",
            type=click.Choice(["lift", "confidence", "leverage", "count"]),
            help="The order of rules, and what --top keeps.  [lift, for --top]",
        ),
        option(
            "--if",
            "if_",
            type=ITEM,
            metavar="GLOB",
            multiple=True,
            help="Every item of a rule's antecedent matches one of these. Repeatable.",
        ),
        option("--then", type=ITEM, metavar="GLOB", multiple=True, help="Likewise for its consequent."),
        option("--min-confidence", metavar="SHARE", help="For rules.  [0.5]"),
        option("--min-lift", metavar="LIFT", help="For rules."),
        option(
            "--consequent", type=ITEM, multiple=True, help="Only rules whose consequent holds this item. Repeatable."
        ),
        option(
            "--algorithm",
            type=click.Choice(["search", "levelwise"]),
            default="search",
            help="levelwise is the paper's own method: the same itemsets, slowly.  [search]",
        ),
    )


def form() -> Option:
    return option(
        "--format",
        type=click.Choice(["table", "fimi", "jsonl", "csv", "tsv", "spmf", "html", "parquet"]),
        help="[table on a terminal, by extension with -o, else fimi]",
    )


def order() -> Option:
    return option("--sort", type=click.Choice(["count", "size", "items"]), help="[the search's own order]")


def limit() -> Option:
    return option(
        "--max-itemsets",
        type=COUNT,
        default=20_000_000,
        help="Withhold a report that is larger, or as costly, and exit with 3; 0 lifts it.  [20M]",
    )
