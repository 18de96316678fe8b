"""Write the sample folders and their answers, with the binary in $GPFIT_BINARY. README.md has the command."""

import datetime
import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from pyspark.sql import SparkSession

import gpfit.spark

HERE = Path(__file__).resolve().parent
os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.sql.shuffle.partitions", "2").config("spark.sql.session.timeZone", "UTC").getOrCreate()


def rows(name):
    return spark.createDataFrame(pyarrow.csv.read_csv(HERE.parent / f"{name}.csv"))


def write(name, frame, x, y, at, **flags):
    shutil.rmtree(HERE / name, ignore_errors=True)
    model = gpfit.spark.fit(frame, x, y, path=HERE / name, **flags)
    bands = gpfit.spark.predict(model, spark.createDataFrame(pa.table(at))).toArrow()
    pyarrow.csv.write_csv(bands.sort_by(bands.column_names[0]), HERE / f"{name}.csv")
    for file in list((HERE / name).rglob("*.crc")):
        file.unlink()


station = rows("station").select("date", "east")
write(
    "series",
    station.union(station.selectExpr("date_add(date, 2192)", "east + 87")),
    "date",
    "east",
    {"date": [datetime.date(year, 1, 2) for year in range(2013, 2030, 2)]},
    tile_rows=1000,
    kernel="rbf + matern12",
    mean="linear",
    inducing=6,
)
write(
    "globe",
    rows("field").selectExpr("*", "zinc / 50 as sd"),
    ["x", "y"],
    "zinc",
    {"x": [1.0, 2.5, 4.0, 9.0], "y": [1.0, 2.0, 3.0, 2.0], "soil": ["clay", "sand"] * 2},
    lonlat=["x", "y"],
    log=True,
    y_sd="sd",
    covariates="soil",
    noise_by="soil",
)
write(
    "counts",
    rows("outcomes").where("day < 120"),
    "day",
    ["birds", "hatched"],
    {"day": [0.0, 50.0, 100.0, 200.0], "hours": [1, 2, 3, 4], "nests": [5, 6, 7, 8]},
    likelihood=["poisson", "binomial"],
    exposure="hours",
    trials="nests",
)
