"""The colours of everything that is not data."""

from typing import NamedTuple


class Theme(NamedTuple):
    page: str
    ink: str
    quiet: str
    rule: str
    #: Marks without a colour channel.
    mark: str
    #: Rows whose colour is missing, or that a brush or highlight passes over.
    grey: str
    is_dark: bool


THEMES = {
    "light": Theme("#ffffff", "#222222", "#6b6b6b", "#cfcfcf", "#0072b2", "#bbbbbb", False),
    "dark": Theme("#16181d", "#e8e8e8", "#a0a4ab", "#454a54", "#56b4e9", "#5c6068", True),
}
