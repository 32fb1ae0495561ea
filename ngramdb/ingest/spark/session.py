"""Borrow the program's Spark or start one, and explain its errors."""

import logging
import os
import re
import shutil
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ngramdb import errors
from ngramdb.errors import NgramdbError
from ngramdb.runtime.calls import holding

log = logging.getLogger("ngramdb")

# A process has one Spark at most. A job that starts it holds this, so that no other borrows it.
_one_job = threading.Lock()

# A Java process keeps the settings and the memory limit that it began with, and PySpark would use
# it for every later session. So ours is hidden from PySpark between jobs. It is kept, since it is
# slow to start, and ends with Python. Local masters have one, and the others another.
_idle_java: dict[bool, Any] = {}


@contextmanager
def spark_context(master: str | None) -> Iterator[Any]:
    """A `SparkContext` for one job: the program's own, untouched, or else a new one at `master`."""
    try:
        import pyspark.sql
    except ImportError:
        raise NgramdbError(
            "`engine='spark'` needs PySpark. Install ngramdb with its extra: pip install '.[spark]'"
        ) from None
    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            # No job uses pandas.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            with ExitStack() as turn:
                turn.enter_context(holding(_one_job))
                # PySpark's public ways to ask see only the calling thread, or start a context.
                context = pyspark.SparkContext._active_spark_context
                if context is None:
                    stack.enter_context(turn.pop_all())
                    context = stack.enter_context(_own_context(master or "local[*]"))
                elif master not in (None, context.master):
                    log.warning(
                        "`master` is not used: this program's Spark runs on %s.", context.master
                    )
            yield context
    except NgramdbError:
        raise
    except Exception as error:
        raise _explained(error) from error


@contextmanager
def _own_context(master: str) -> Iterator[Any]:
    """Start Spark, and leave nothing that a session of the program's own would inherit."""
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which(os.path.join(java_home, "bin", "java") if java_home else "java"):
        raise NgramdbError(_NEEDS_JAVA)
    is_local = master.startswith("local")
    # `spark-submit` starts Java before Python, and an earlier session leaves it running.
    is_our_java = SparkContext._gateway is None and "PYSPARK_GATEWAY_PORT" not in os.environ
    java = _idle_java.pop(is_local, None) if is_our_java else None
    if java is not None and java.proc.poll() is not None:  # It has died.
        java = None
    settings = {"spark.ui.showConsoleProgress": "false"}
    if is_our_java:  # The level holds for the whole of Java's process.
        settings["spark.log.level"] = "OFF"
    environment = {}
    if is_local:
        environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        settings["spark.driver.host"] = settings["spark.driver.bindAddress"] = "127.0.0.1"
        settings["spark.ui.enabled"] = "false"
    conf = SparkConf().setAppName("ngramdb").setMaster(master).setAll(list(settings.items()))

    context = None
    try:
        with _environment_defaults(environment):
            context = SparkContext(conf=conf, gateway=java)
        yield context
    finally:
        # Another thread of the program may have built its session on this context meanwhile.
        session = SparkSession._instantiatedSession
        if session is None or session.sparkContext is not context:
            if context is not None:
                context.stop()
            if is_our_java and SparkContext._active_spark_context is None:
                _idle_java[is_local] = SparkContext._gateway
                SparkContext._gateway = SparkContext._jvm = None


@contextmanager
def _environment_defaults(values: dict[str, str]) -> Iterator[None]:
    added = [name for name in values if name not in os.environ]
    os.environ.update({name: values[name] for name in added})
    try:
        yield
    finally:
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
