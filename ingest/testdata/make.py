"""Writes the workbooks and the files of 128-bit integers. It needs LibreOffice's soffice on the PATH."""

import datetime as dt
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

HERE = Path(__file__).parent
BOOKS = HERE / "workbooks"
HEADER = ["x", "site", "y"]
ROWS: list[list[object]] = [
    [dt.datetime.fromisoformat("2020-01-13"), "a", 1],
    [dt.datetime.fromisoformat("2020-02-01T06:30:15"), "a", 1234.5678],
    [dt.datetime.fromisoformat("2020-03-01"), "b", None],
    [dt.datetime.fromisoformat("2020-03-02"), "b", 0.125],
]


def with_openpyxl(name: str, rows: list[list[object]], iso: bool = False, mac: bool = False) -> None:
    book = openpyxl.Workbook(iso_dates=iso)
    if mac:
        book.epoch = CALENDAR_MAC_1904
    for row in [HEADER, *rows]:
        book.active.append(row)
    book.save(BOOKS / name)


def as_a_report(name: str) -> None:
    """A hidden first sheet, a merged title, margins, units, a gap, rounded formats and a note at the side."""
    with xlsxwriter.Workbook(BOOKS / name, {"date_1904": True}) as book:
        hidden, sheet = book.add_worksheet("Lists"), book.add_worksheet("Readings")
        hidden.write_row(0, 0, HEADER)
        sheet.activate()
        hidden.hide()
        day, money = book.add_format({"num_format": "[$-407]d. mmm yy"}), book.add_format({"num_format": '0.0 "days"'})
        sheet.merge_range("B2:E2", "Levels, so far", book.add_format({"bold": True}))
        sheet.write_row("B4", ["x", "site", None, "y"])
        sheet.write("E5", "mm")
        for at, (x, site, y) in zip([5, 6, 8, 9], ROWS, strict=True):
            sheet.write(at, 1, x, day)
            sheet.write(at, 2, site)
            sheet.write(at, 4, y, money)
        sheet.write("G7", "checked\ntwice")
        sheet.write_blank("B30", None, day)
        book.add_worksheet("Other").write_column(0, 0, ["z", 7, 8])


def with_formulas(name: str) -> None:
    with xlsxwriter.Workbook(BOOKS / name, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER, *ROWS]):
            sheet.write_row(at, 0, row)
        sheet.write("C2", "=3-2")
        sheet.write("C5", "=C2/8")


def saved_again(name: str, *sources: str) -> None:
    for source in sources:
        subprocess.run(["soffice", "--convert-to", "xlsx", "--outdir", BOOKS / name, BOOKS / source], check=True)
        (BOOKS / name / source).rename(BOOKS / f"{name}_{source}")
    (BOOKS / name).rmdir()


def main() -> None:
    with_openpyxl("same_openpyxl.xlsx", ROWS)
    with_openpyxl("same_iso_dates.xlsx", ROWS, iso=True)
    with_openpyxl("same_1904.xlsx", ROWS, mac=True)
    with_openpyxl("same_text.xlsx", [[None if cell is None else str(cell) for cell in row] for row in ROWS])
    pd.DataFrame(ROWS, columns=HEADER).to_excel(BOOKS / "same_pandas.xlsx")
    pd.DataFrame(ROWS, columns=HEADER).set_index(["site", "x"]).to_excel(BOOKS / "same_merged_index.xlsx")
    as_a_report("same_report.xlsx")
    with_formulas("zero_formulas.xlsx")
    formulas = ["=3-2", "=1234+0.5678", '=IF(TRUE,"",1)', "=C2/8"]
    with_openpyxl("formulas.xlsx", [[*row[:2], y] for row, y in zip(ROWS, formulas, strict=True)])
    with_openpyxl("errors.xlsx", [[1, "a", 1], [2, "a", "=1/0"], [3, "b", "=NA()"], [4, "b", '="a"+1']])
    with_openpyxl("kinds.xlsx", [[dt.time(1, 30), True, "1,5"], [dt.timedelta(hours=26), False, 2.125]])
    saved_again("same_libreoffice", "formulas.xlsx", "same_report.xlsx")
    saved_again("libreoffice", "errors.xlsx")
    (BOOKS / "errors.xlsx").unlink()

    wide = pl.DataFrame(
        {
            "x": [1, 2, 3],
            "big": pl.Series([1, None, 2**100], dtype=pl.Int128),
            "unsigned": pl.Series([1, 2, 3], dtype=pl.UInt128),
            "bigs": pl.Series([[1], [2, 3], []], dtype=pl.List(pl.Int128)),
            "y": [1.0, 3, 2],
        }
    )
    wide.write_parquet(HERE / "int128.parquet")
    wide.write_ipc(HERE / "int128.arrow")
    wide.write_ipc_stream(HERE / "int128.arrows")


if __name__ == "__main__":
    main()
