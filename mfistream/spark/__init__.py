"""The same jobs on PySpark's executors. docs/spark.md says when that is worth it."""

from mfistream.extras import require_extra

require_extra("spark")
require_extra("arrow")

from mfistream.spark.history import backfill  # noqa: E402
from mfistream.spark.streaming import live  # noqa: E402

__all__ = ["backfill", "live"]
