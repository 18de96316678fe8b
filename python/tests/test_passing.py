"""Columns that pass through a query, as other programs write and read them."""

import json
import subprocess
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gpfit

FORMATS = ["parquet", "arrow"]
MANY = 70_000  # rows, which make several chunks


@pytest.fixture(scope="module")
def model():
    return gpfit.fit({"x": [1, 2, 3], "y": [1, 3, 2]}, "x", "y")


@pytest.fixture
def answer(binary, model, tmp_path):
    """Run a verb at a query, and return the path of its table."""
    model.save(tmp_path / "m")

    def run(query, extension, verb="predict", *flags):
        out = tmp_path / f"out.{extension}"
        subprocess.run([binary, verb, tmp_path / "m", "--at", query, "--out", out, "--quiet", *flags], check=True)
        return out

    return run


def write(table, path, **options):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(table, path, **options)
    else:
        with pa.ipc.new_file(path, table.schema) as file:
            file.write_table(table)
    return path


def read(path):
    return pq.read_table(path) if path.suffix == ".parquet" else pa.ipc.open_file(path).read_all()


def graded(indices, levels=("low", "mid", "high"), index="int8"):
    return pa.DictionaryArray.from_arrays(pa.array(indices, index), pa.array(levels, pa.string()), ordered=True)


@pytest.mark.parametrize("verb", [["predict"], ["sample", "--draws=1"], ["check"]])
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_types_and_metadata_pass(answer, tmp_path, source, target, verb):
    columns = {
        "x": pa.array([1.0, 2.5]),
        "y": pa.array([1.0, None]),
        "grade": graded([2, 0]),
        "blank": graded([None, None]),
        "words": pa.array(["", "(null)"]).dictionary_encode(),
        "doc": pa.array(['{"a": 1}', None], pa.json_()),
        "id": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
        "flag": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([1, 0], pa.int8())),
        "when": pa.array([0, 1000], pa.timestamp("ms", "Asia/Tokyo")),
        "shape": pa.array([b"\x01", b"\xff"]),
    }
    fields = [pa.field(name, a.type, name != "x", {"unit": name}) for name, a in columns.items()]
    metadata = {"geo": '{"primary_column": "shape"}', "org.apache.spark.sql.parquet.row.metadata": "{}"}
    query = write(pa.table(list(columns.values()), pa.schema(fields, metadata)), tmp_path / f"q.{source}")
    given, got = read(query), read(answer(query, target, *verb))
    for name in columns:
        place = given.column_names.index(name)  # a draw takes the name y
        assert got.field(place).with_name(name).equals(given.field(name), check_metadata=True), name
        assert got[place].to_pylist() == given[name].to_pylist()
    assert got["grade"].chunk(0).dictionary.to_pylist() == ["low", "mid", "high"]
    assert got.schema.metadata[b"geo"] == given.schema.metadata[b"geo"]
    assert b"org.apache.spark.sql.parquet.row.metadata" not in got.schema.metadata


@pytest.mark.parametrize("target", [*FORMATS, "csv"])
def test_a_null_among_a_dictionarys_values(answer, tmp_path, target):
    values = pa.array(["a", None]).dictionary_encode(null_encoding="encode")
    out = answer(write(pa.table({"x": [1, 2], "v": values}), tmp_path / "q.arrow"), target)
    assert (pl.read_csv(out).to_arrow() if target == "csv" else read(out))["v"].to_pylist() == ["a", None]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("rows", [2, MANY])
def test_files_share_their_levels_and_geometry(answer, tmp_path, source, target, rows):
    for k, levels in enumerate([("low", "high"), ("low", "mid", "high")]):
        geo = {"columns": {"g": {"encoding": "WKB", "bbox": [k, k, k, k], "geometry_types": ["Point"]}}}
        many = graded([k] * rows, [f"{k}-{i}" for i in range(100)])
        table = pa.table({"x": [1.0] * rows, "grade": graded([0] * rows, levels), "many": many})
        write(table.replace_schema_metadata({"geo": json.dumps(geo), "k": str(k)}), tmp_path / f"q/{k}.{source}")
    got = read(answer(tmp_path / "q", target))
    assert list(got["grade"].to_pandas().cat.categories) == ["low", "mid", "high"]
    assert got["many"].to_pylist() == ["0-0"] * rows + ["1-1"] * rows
    assert json.loads(got.schema.metadata[b"geo"]) == {"columns": {"g": {"encoding": "WKB", "geometry_types": []}}}
    assert b"k" not in got.schema.metadata


@pytest.mark.parametrize("target", FORMATS)
def test_a_large_dictionary_and_a_long_wait(answer, tmp_path, target):
    labels = pa.array([f"{i:0600}" for i in range(MANY)])
    query = write(pa.table({"x": [1.0] * MANY, "v": labels.dictionary_encode()}), tmp_path / "q.arrow")
    assert read(answer(query, target))["v"].cast(pa.string()).combine_chunks() == labels


@pytest.mark.parametrize("target", FORMATS)
def test_pandas_gets_its_frame_back(answer, tmp_path, target):
    frame = pd.DataFrame(
        {
            "x": [1.0, 2.0],
            "y_mean": pd.array([1, None], "Int64"),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "grade": pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True),
        },
        pd.Index(["a", "b"], name="site"),
    )
    frame.to_parquet(tmp_path / "q.parquet")
    got = read(answer(tmp_path / "q.parquet", target)).to_pandas()
    pd.testing.assert_frame_equal(got.iloc[:, :4], frame.rename(columns={"y_mean": "input_y_mean"}))


def test_an_opaque_type_is_written_to_csv_as_its_storage(answer, tmp_path):
    values = pa.ExtensionArray.from_storage(pa.opaque(pa.string(), "kind", "vendor"), pa.array(["a"]))
    assert "\n1,a," in answer(write(pa.table({"x": [1], "v": values}), tmp_path / "q.arrow"), "csv").read_text()


def test_categories_of_other_values(answer, model, tmp_path):
    bins = model.predict(pd.DataFrame({"x": [1, 2], "bin": pd.cut([1, 2], [0, 1, 2])}))["bin"]
    assert bins.to_pylist() == [{"left": 0, "right": 1}, {"left": 1, "right": 2}]
    times = pa.array([1, 2], pa.timestamp("ms", "Asia/Tokyo"))
    table = pa.table({"x": [1, 2], "t": times.dictionary_encode(), "grade": graded([0, 1])})
    query = write(table, tmp_path / "q.arrow")
    for target in FORMATS:
        assert read(answer(query, target))["t"].to_pylist() == times.to_pylist()


def test_the_client_returns_an_index_as_a_column(model):
    frame = pd.DataFrame({"n": pd.array([1, None], "Int64")}, pd.Index([1.5, 2.5], name="x"))
    got = model.predict(frame).to_pandas()
    assert list(got["x"]) == [1.5, 2.5]
    assert got["n"].dtype == "Int64"


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_polars_gets_its_frame_back(answer, tmp_path, source, target):
    types = {"x": pl.Float64, "grade": pl.Enum(["low", "mid", "high"]), "site": pl.Categorical, "note": pl.String}
    frame = pl.DataFrame([[1.0, 2.0], ["high", "low"], ["b", None], ["", None]], types)
    frame = frame.with_columns(shape=pl.Series([b"\xff", None]))
    query = tmp_path / f"q.{source}"
    (frame.write_parquet if source == "parquet" else frame.write_ipc)(query)
    got = (pl.read_parquet if target == "parquet" else pl.read_ipc)(answer(query, target)).select(frame.columns)
    assert (got.schema, got.rows()) == (frame.schema, frame.rows())


def test_text_passes_as_it_was_written(answer, tmp_path):
    lines = [
        "x,version,id,day,n,depth,note",
        "1.50,1.10,007,31.12.2024,NA,2.50,a ",
        "+2,1.1,8,01.01.2025,3,-.25,'=1",
    ]
    query = tmp_path / "q.csv"
    query.write_text("\n".join(lines).replace("'", ""))
    assert [",".join(line.split(",")[:7]) for line in answer(query, "csv").read_text().splitlines()] == lines
    got = read(answer(query, "parquet"))
    assert " ".join(map(str, got.schema.types[:7])) == "double string string date32[day] int64 double string"
    assert got["version"].to_pylist() == ["1.10", "1.1"]


@pytest.mark.parametrize(("last", "unit"), [(1000, "us"), (1001, "ns")])
@pytest.mark.parametrize("int96", [False, True])
def test_parquet_has_microseconds_unless_a_row_needs_more(answer, tmp_path, int96, last, unit):
    times = pa.array([None] + [-5000] * MANY + [last], pa.timestamp("ns", "Europe/Berlin"))
    nested = pa.ListArray.from_arrays(list(range(len(times) + 1)), times.cast(pa.timestamp("ns", "UTC")))
    table = pa.table({"x": [1.0] * len(times), "t": times, "nested": nested})
    got = read(answer(write(table, tmp_path / "q.parquet", use_deprecated_int96_timestamps=int96), "parquet"))
    assert got["t"].type == pa.timestamp(unit, "Europe/Berlin")
    assert got["nested"].type.value_type.unit == unit
    assert got["t"].cast(times.type).combine_chunks() == times
    assert got["nested"].combine_chunks().flatten().cast(times.type) == times


def test_sparks_times_reach_any_year(answer, tmp_path):
    times = pa.array([None, 1, 253_402_214_400_000_000] * MANY, pa.timestamp("us", "UTC"))  # to 9999-12-31
    table, query = pa.table({"x": [1.0] * len(times), "t": times}), tmp_path / "q.parquet"
    with pq.ParquetWriter(query, table.schema, use_deprecated_int96_timestamps=True, store_schema=False) as file:
        file.write_table(table, row_group_size=100_000)
        file.add_key_value_metadata({"org.apache.spark.version": "4.1.2"})
    assert read(answer(query, "parquet"))["t"].combine_chunks() == times


def test_grids_keep_the_zone():
    times = pd.date_range("2024-03-30", periods=3, freq="D", tz="Europe/Berlin")
    for data, options in [(times, {}), (times.tz_localize(None), {"time_zone": "Europe/Berlin"})]:
        got = gpfit.fit({"t": data, "y": [1, 3, 2]}, "t", "y", **options).predict(grid="t=start|end")["t"]
        assert got.type.tz == "Europe/Berlin"
        assert got.to_pylist() == [times[0], times[2]]
