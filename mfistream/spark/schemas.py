"""Between Spark's types and Arrow's, as far as that is needed. PySpark's own converters are private."""

import pyarrow
from pyspark.sql import types

_IN_SPARK = {
    pyarrow.binary(): types.BinaryType(),
    pyarrow.string(): types.StringType(),
    pyarrow.int64(): types.LongType(),
    pyarrow.float64(): types.DoubleType(),
    pyarrow.timestamp("us", "UTC"): types.TimestampType(),
    pyarrow.list_(pyarrow.string()): types.ArrayType(types.StringType()),
}


def in_spark(schema: pyarrow.Schema) -> types.StructType:
    return types.StructType([types.StructField(field.name, _IN_SPARK[field.type]) for field in schema])


def outline_of(schema: types.StructType) -> pyarrow.Schema:
    """To choose its columns, a reader only needs their names, and to know which are lists."""
    lists, other = pyarrow.list_(pyarrow.null()), pyarrow.null()
    return pyarrow.schema(
        (field.name, lists if isinstance(field.dataType, types.ArrayType) else other) for field in schema
    )
