"""Doing what an error says gives the right table."""

import ast
import io
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from hdgram import HdgramError, read

OPTION = re.compile(r"\b(\w+)=('[^']*'|\"[^\"]*\"|\[[^\]]*\]|\w+)")
BODY = [f"s{i},{i % 7}.5,{i % 5}.25,{i % 3}.75,0.{i}" for i in range(30)]


def advice(path, **given):
    """Each option that the error spells out, in its order."""
    with pytest.raises(HdgramError) as caught:
        read(path, **given)
    return [{name: ast.literal_eval(value)} for name, value in OPTION.findall(str(caught.value))]


@pytest.mark.parametrize("above", [[], ["A title", ""], ["# a", "# b", "# c"]])
def test_an_unclear_header(saved, above):
    path = saved([*above, "s99,3,1,4,2", *BODY])
    as_header, as_data = advice(path)
    assert (read(path, **as_header).shape, read(path, **as_header).columns[1]) == ((30, 5), "3")
    assert read(path, **as_data).row(0) == ("s99", 3, 1, 4, 2)


def test_an_unclear_decimal_mark(saved):
    path = saved("a;b\n1.234;2\n")
    assert [read(path, **option)["a"][0] for option in advice(path)] == [1.234, 1234]


def test_choices_that_look_like_decimals(saved):
    path = saved(["id,q", '1,"1,2"', "2,4", '3,"1,3"', '4,"2,4"'])
    assert [read(path, **option)["q"][0] for option in advice(path)] == ["1,2", 1.2]
    assert read(saved(["id,q", '1,"1,2"', "2,4", '3,"3,1"', '4,"2,4"']))["q"][0] == 1.2


def test_a_stata_file_in_another_encoding(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"town": ["Dxsseldorf"]}), path := tmp_path / "t.dta")
    path.write_bytes(path.read_bytes().replace(b"Dxss", "Düss".encode("latin1")))
    (option,) = advice(path)
    assert read(path, **option).item() == "Düsseldorf"


def test_a_choice_of_tables(saved, tmp_path):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for sheet in (book.add_worksheet("it's first"), book.add_worksheet("second")):
            for i, row in enumerate([("a", "b"), (1, 2), (3, 4)]):
                sheet.write_row(i, 0, row)
    np.savez(tmp_path / "t.npz", train=[[1, 2], [3, 4]], test=np.ones((3, 2)))
    records = '[{"a": 1, "b": 2}, {"a": 3, "b": 4}]'
    json = saved(f'{{"train": {records}, "test": [{{"a": 0}}]}}', "t.json")
    for path in (saved(file.getvalue(), "t.xlsx"), tmp_path / "t.npz", json):
        (option,) = advice(path)
        assert read(path, **option).rows() == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    "text", ["a,b\n1,2\n3,4,5\n6,7\n", "a,b,c\n1,2,3\n4,5\n6,7,8\n", 'a,b\n1,"x\n2,y\n']
)
def test_a_damaged_line_is_to_be_mended_and_no_option_hides_it(saved, text):
    assert advice(saved(text)) == []
