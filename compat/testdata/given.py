"""What the manual's Python examples take as given. The examples follow this text, in one script."""

import sys

import numpy as np
import pandas as pd

days = np.arange(200)
frame = pd.DataFrame(
    {
        "date": pd.date_range("2020-01-01", periods=len(days)),
        "east": np.sin(days / 20) + 0.1 * np.sin(days**2),
        "north": days / 100 + 0.1 * np.cos(days**2),
        "sd_e": 0.05,
        "sd_n": 0.05,
    }
)

if "spark" in sys.argv:
    from pyspark.sql import SparkSession

    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )
    readings = spark.createDataFrame(pd.DataFrame({"sensor": days % 2, "time": days / 1, "value": frame.east}))
    queries = readings.select("sensor", "time")
    huge_grid = spark.createDataFrame(frame[["date", "sd_e", "sd_n"]])
