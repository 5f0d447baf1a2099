"""Whether aligned groups share a path, and how to say so."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdgram.methods.align.series import Series
from hdgram.methods.align.shared_path import LEVEL, p_value
from hdgram.methods.align.validate import leaps
from hdgram.methods.workers import Workers
from hdgram.steps.align.pairing import Paired

_REGULAR_NOUN = re.compile(r"[a-z]*[a-rtw](?<![cs]h)(?<!mouse)(?<!child)(?<!person)")


@dataclass(frozen=True)
class Verdict:
    paired: Paired
    seed: int

    @cached_property
    def _unmixed(self) -> list[Series] | None:
        return self.paired.unmixed()

    @cached_property
    def p_value(self) -> float:
        """NaN if it cannot be tested."""
        if (groups := self._unmixed) is None:
            return np.nan
        with Workers():  # these products are too small for BLAS's threads
            return p_value(groups, self.paired.clock, self.seed)

    @property
    def is_shared(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def is_torn(self) -> bool:
        """Whether, for a third of the groups, the map leaps where the features do not."""
        pairs = zip(self._unmixed or (), self.paired.series, strict=False)
        return 3 * sum(leaps(*pair) for pair in pairs) >= len(self.paired.series)

    def words(self, *, rotated: bool, copies: bool) -> str:
        by, table = " and ".join(self.paired.by), self.paired.table
        who = f"{by}s" if _REGULAR_NOUN.fullmatch(by) and " " not in by else f"the groups of {by}"
        if self.is_shared:
            return f"{who} share a path (p = {self.p_value:.2g})"
        if copies:
            return f"{who} are rotated copies of one path"
        if not np.isnan(self.p_value):
            finding = f"no sign that {who} share a path"
        elif table.unmixed is None and table.space.warped:
            finding = f"whether {who} share a path cannot be tested after these steps"
        else:
            finding = f"too few rows to test whether {who} share a path"
        return f"{finding}, so {'any match may be chance' if rotated else 'none was rotated'}"
