"""Runs in Spark's own environment. Each line of its input is a request, and gets a line back."""

import json
import sys

from pyspark.sql import SparkSession

jars, folder = sys.argv[1:]
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraClassPath": jars,
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.warehouse.dir": folder,
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.streaming.fileSink.log.compactInterval": "2",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
}
spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()


def sql(statement):
    return spark.sql(statement).collect()


def stream(source, sink, format):
    rows = spark.readStream.schema("k int, v int, day int").json(source)
    writer = rows.writeStream.format(format).partitionBy("day").trigger(availableNow=True)
    writer.start(sink, checkpointLocation=f"{sink}.checkpoint").awaitTermination()


for line in sys.stdin:
    action, *arguments = json.loads(line)
    result = {"sql": sql, "stream": stream}[action](*arguments)
    print("answer", json.dumps(result, default=str), flush=True)
spark.stop()
