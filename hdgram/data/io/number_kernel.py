"""Lines of plain numbers straight into a matrix.

Up to 15 digits, a decimal is one exact whole number over one exact power of ten, so a single
division rounds it correctly (Clinger, 1990). Anything else is left to the general reader.

It is one function because numba counts references at each call, which made helpers twice as slow.
"""

from functools import partial

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel

_POWERS = np.array([float(10**power) for power in range(23)])
_ZERO, _POINT, _MINUS, _PLUS, _QUOTE, _NEWLINE, _RETURN, _E = b'0.-+"\n\re'


@partial(kernel, exact=True)
def parse_lines(
    x: Array, separator: int, is_number: Array, gaps: Array, out: Array, spans: Array
) -> int:
    """Fill a row of `out` and of `spans`, which bound the other cells, for each line of `x`.

    `x` ends in a newline. `gaps` holds their spellings, each as the integer that its bytes make.
    Returns how many lines come before the first that is not plain.
    """
    one = np.uint64(1)  # unsigned, so that numba need not allow for negative indices
    i, last = np.uint64(0), len(is_number) - 1
    for row in range(len(out)):
        column = other = 0
        for place in range(len(is_number)):
            start = i
            if is_number[place]:
                is_negative = x[i] == _MINUS
                i += np.uint64(is_negative)
                first, whole, power = i, 0, 0
                while 0 <= x[i] - _ZERO <= 9:
                    whole, i = 10 * whole + x[i] - _ZERO, i + one
                digits = np.int64(i - first)
                if x[i] == separator and 0 < digits < 16 and place < last:  # as counts are
                    out[row, column] = -np.float64(whole) if is_negative else whole
                    column, i = column + 1, i + one
                    continue
                if x[i] == _POINT:
                    i += one
                    while 0 <= x[i] - _ZERO <= 9:
                        whole, power, i = 10 * whole + x[i] - _ZERO, power - 1, i + one
                if digits and x[i] | 32 == _E:
                    sign, exponent = -1 if x[i + one] == _MINUS else 1, 0
                    i += one + np.uint64(x[i + one] == _MINUS or x[i + one] == _PLUS)
                    if not 0 <= x[i] - _ZERO <= 9:
                        return row
                    while 0 <= x[i] - _ZERO <= 9 and exponent < 999:
                        exponent, i = 10 * exponent + x[i] - _ZERO, i + one
                    digits, power = digits - power, power + sign * exponent
                elif digits:
                    digits -= power
                if digits > 18 or whole > 2**53 or abs(power) > 22:
                    return row
                value = whole / _POWERS[-power] if power < 0 else whole * _POWERS[power]
                if not digits:
                    i, spelling, value = start, 0, np.nan
                    while x[i] != separator and x[i] > _RETURN and i - start < 7:
                        spelling, i = 256 * spelling + x[i], i + one
                    if spelling not in gaps:
                        return row
                out[row, column] = -value if is_negative else value
                column += 1
            else:
                is_quoted = np.uint64(x[i] == _QUOTE)
                i += is_quoted
                end = _QUOTE if is_quoted else separator
                while x[i] != end and x[i] != _NEWLINE and x[i] != _RETURN:
                    i += one
                if is_quoted and x[i] != _QUOTE:
                    return row
                spans[row, other, 0], spans[row, other, 1] = start + is_quoted, i
                other, i = other + 1, i + is_quoted
            is_last = place == last
            i += np.uint64(is_last and x[i] == _RETURN)
            if x[i] != (_NEWLINE if is_last else separator):
                return row
            i += one
    return len(out)
