"""Spreadsheet formulas, computed by LibreOffice."""

import shutil
import subprocess

import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from gpcore.model.export import export


class Formula(str):
    """A cell to compute. Other text stays text."""


def convert(folder, *arguments):
    """Open files, compute them, and save them as workbooks in `folder`/out."""
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice, soffice")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *arguments]
    subprocess.run(["soffice", profile, *options], check=True, capture_output=True, timeout=300)


def computed(cases, folder, **options):
    """What LibreOffice makes of each (model, rows), filled down a sheet of its own."""
    book = openpyxl.Workbook()
    for model, rows in cases:
        sheet, header = book.create_sheet(), ["result", *rows[0]]
        formula = Translator(export(model, "excel", header=header, **options), "A2")
        sheet.append(header)
        for number, row in enumerate(rows, 2):
            sheet.append([formula.translate_formula(f"A{number}"), *row.values()])
            for cell, value in zip(sheet[number][1:], row.values(), strict=True):
                cell.data_type = "s" if type(value) is str else cell.data_type
    book.save(folder / "in.xlsx")
    convert(folder, folder / "in.xlsx")
    sheets = openpyxl.load_workbook(folder / "out/in.xlsx", data_only=True).worksheets[1:]
    return [[cell.value for cell in sheet["A"][1:]] for sheet in sheets]
