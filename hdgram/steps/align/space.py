"""What the features mean once they are aligned."""

from collections.abc import Sequence
from dataclasses import replace

from hdgram.data.names import numbered
from hdgram.data.space import Space


def aligned_space(was: Space, names: Sequence[str]) -> Space:
    titles = numbered("Aligned ", len(names)) if names[0] == "dim1" else ()
    return replace(
        was, titles=titles, embedded=True, commensurate=True, shared=True, encoded={}, corners=()
    )
