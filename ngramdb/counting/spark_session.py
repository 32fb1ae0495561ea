"""Start Spark, and explain its errors."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ngramdb import errors
from ngramdb.errors import NgramdbError


@contextmanager
def spark_context(master: str | None) -> Iterator[Any]:
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise NgramdbError(
            "`engine='spark'` needs PySpark. Install ngramdb with its extra: pip install '.[spark]'"
        ) from None
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which(os.path.join(java_home, "bin", "java") if java_home else "java"):
        raise NgramdbError(_NEEDS_JAVA)

    builder = SparkSession.builder.appName("ngramdb").master(master or "local[*]")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    builder = builder.config("spark.log.level", "OFF")
    environment = {}
    if (master or "local").startswith("local"):
        environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        builder = builder.config("spark.driver.host", "127.0.0.1")
        builder = builder.config("spark.driver.bindAddress", "127.0.0.1")
        builder = builder.config("spark.ui.enabled", "false")
    added = [name for name in environment if name not in os.environ]
    os.environ.update({name: environment[name] for name in added})

    running = SparkSession.getActiveSession()
    spark = None
    try:
        with warnings.catch_warnings():
            # No job uses pandas.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            spark = running or builder.getOrCreate()
            yield spark.sparkContext
    except NgramdbError:
        raise
    except Exception as error:
        raise _explained(error) from error
    finally:
        if spark is not None and running is None:
            spark.stop()
        for name in added:
            del os.environ[name]


_NEEDS_JAVA = "`engine='spark'` needs Java 17 or later. Install it, and set JAVA_HOME or PATH."


def _explained(error: Exception) -> NgramdbError:
    message = str(error).strip()
    if ours := re.search(r"ngramdb\.errors\.(\w+Error): (.*(\n[A-Z].*)?)", message):
        kind: type[NgramdbError] = getattr(errors, ours[1])
        return kind(ours[2])
    if "JAVA_GATEWAY_EXITED" in message:
        return NgramdbError(f"Spark did not start. Check `master`. {_NEEDS_JAVA}")
    causes = re.findall(r"\w+(?:Error|Exception): .*", message)
    return NgramdbError(f"the Spark job failed: {(causes or [message])[-1][:400]}")
