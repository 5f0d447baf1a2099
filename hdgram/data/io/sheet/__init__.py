"""One model of a sheet, be it delimited text or a workbook's. From the top, it has:

notes and marker lines   titles, settings, and lines that begin with # ! ^ or %
header rows              one, none, or several of which the upper ones span columns
annotation rows          text over columns of values: units, wording, a sample's group
the body                 records, with comments among them
closing lines            totals, footnotes and an instrument's log

`layout` finds the first three in a `sample` of rows, and `body` tells the last two apart.
"""
