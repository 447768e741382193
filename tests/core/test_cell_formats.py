from datetime import datetime

import pytest

from gazeway.core.cell_formats import shown_cell

ACCOUNTING = '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (89.9, "0.00 €", "89.90 €"),
        (1089.9, ACCOUNTING, "1,089.90 €"),
        (-5, ACCOUNTING, "-5.00 €"),
        (0, ACCOUNTING, "- €"),
        (2.675, "[$$-409]#,##0.00", "$2.68"),
        (-12, '"£"#,##0_);[Red]\\("£"#,##0\\)', "(£12)"),
        (-0.25, "0%", "-25%"),
        (0.5, '0.0#" kg; net"', "0.5 kg; net"),
        (4.5, 'General" stars"', "4.5 stars"),
        (42, "00000", "00042"),
        (1.5, "# ?/?", "1.5"),
        (datetime(2024, 3, 1, 9, 5), "d.m.yyyy\\ hh:mm", "1.3.2024 09:05"),
    ],
)
def test_a_cell_is_shown_as_a_spreadsheet_shows_it(value, code, shown):
    assert shown_cell(value, code) == shown
