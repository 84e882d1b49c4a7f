import polars as pl
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.inverse import restored
from varimp_tui.data.prepare.training_rows import load

TABLE = """\
*,shop,day,at,moment,count,grade
0.1,01234,2024-01-31,09:30:00,2024-01-31 09:30:01,3,low
,02139,,10:00:07,2024-02-01 00:00:00,4,high
2.5,99999,2024-03-01,,2024-02-02 23:59:59,,
1e-30,,1969-12-31,23:59:59,,7,low
4.0,01234,2024-03-05,00:00:00,2024-02-04 01:02:03,1,high
5.5,02139,2024-03-06,12:00:00,2024-02-05 01:02:03,9,low
6.5,01234,2024-03-07,13:00:00,2024-02-06 01:02:03,2,high
7.5,77777,2024-03-08,14:00:00,2024-02-07 01:02:03,5,low
"""
KINDS = ["shop=category", "day,at,moment=number", "grade=ordinal:low,high"]


@pytest.mark.parametrize("settings", [{}, {"holdout": 0.2, "ordered": True}, {"impute": "drop"}])
def test_the_table_comes_back_with_its_own_rows_labels_dates_and_gaps(saved, settings):
    prepared = load(saved(TABLE), make_settings(settings, target="grade", kind=KINDS))
    columns = restored(prepared.data, prepared.recipe, prepared.omitted, prepared.data.names)
    assert pl.DataFrame([column.alias(name) for name, column in columns.items()]).write_csv() == TABLE
