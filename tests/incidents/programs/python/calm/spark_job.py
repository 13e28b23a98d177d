"""A PySpark job in which each task finishes a row every 10 ms."""

import os
import sys
import time

from pyspark.sql import SparkSession


def enrich(rows):
    os.write(sys.stderr.fileno(), b"enriching\n")
    for row in rows:
        time.sleep(0.01)
        yield row


SparkSession.builder.getOrCreate().sparkContext.parallelize(range(400_000), 4).mapPartitions(enrich).count()
