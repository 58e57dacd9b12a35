import os
import shutil
import sys

import pytest

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "6",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "97",
    "spark.sql.session.timeZone": "Asia/Kolkata",
}


@pytest.fixture(scope="session")
def java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java, which is not installed")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)


@pytest.fixture(scope="session")
def spark(java, tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = SETTINGS | {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session
