"""Colours: the defaults, and palettes by their Vega, matplotlib and seaborn names."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hdgram.errors import HdgramError, did_you_mean
from hdgram.limits import require_address_space
from hdgram.methods.arrays import Array
from hdgram.scene.scales.distinct import further_colors, luminance

# Both stay distinct under the common kinds of colour blindness.
OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7")
#: Petroff's (2021), with a teal and a plum for their greys: grey is for gaps and the unhighlighted.
PETROFF = (
    "#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#92dadd",
    "#a96b59", "#e76300", "#b9ac70", "#1aa699", "#991a66",
)  # fmt: skip
STOPS = 17
_SEABORN = (
    "deep",
    "muted",
    "pastel",
    "bright",
    "dark",
    "colorblind",
    "husl",
    "hls",
    "rocket",
    "mako",
    "flare",
    "crest",
    "vlag",
    "icefire",
)
_VEGA = """
    accent category10 category20 category20b category20c dark2 observable10 paired pastel1 pastel2
    set1 set2 set3 tableau10 tableau20 blues tealblues teals greens browns oranges reds purples
    warmgreys greys bluegreen bluepurple goldgreen goldorange goldred greenblue orangered
    purplebluegreen purpleblue purplered redpurple yellowgreenblue yellowgreen yelloworangebrown
    yelloworangered darkblue darkgold darkgreen darkmulti darkred lightgreyred lightgreyteal
    lightmulti lightorange lighttealblue blueorange brownbluegreen purplegreen pinkyellowgreen
    purpleorange redblue redgrey redyellowblue redyellowgreen spectral sinebow
""".split()  # noqa: SIM905


def default_colors(count: int) -> tuple[str, ...]:
    for palette in (OKABE_ITO, PETROFF):
        if count <= len(palette):
            return palette[:count]
    return (*PETROFF, *hexes(further_colors(rgb(PETROFF), count - len(PETROFF))))


def category_colors(palette: str | Sequence[str] | None, count: int) -> tuple[str, ...]:
    if palette is None:
        return default_colors(count)
    if isinstance(palette, str) and palette in ("husl", "hls"):
        return _from_seaborn(palette, count)
    colors, is_ramp = _named(palette) if isinstance(palette, str) else (tuple(palette), False)
    if is_ramp:
        return hexes(blend(colors, np.linspace(0, 1, count + 2)[1:-1]))
    if len(colors) < count:
        raise HdgramError(
            f"The palette has {len(colors)} colours for {count} categories, so some would look "
            "the same. Give more colours, or a continuous palette such as 'turbo'."
        )
    return colors[:count]


def ramp(
    palette: str | Sequence[str] | None, *, dark: bool, fades: bool = False
) -> tuple[str, ...]:
    """Evenly spaced stops of a continuous palette. If it `fades`, its low end is the faint one."""
    if palette is None:  # one end of either is lost on the page
        name, span = ("BuPu", (0.22, 1.0)) if fades and not dark else ("viridis", (0.0, 0.94))
        return hexes(blend(_named(name)[0], np.linspace(*(0.2, 1.0) if dark else span, STOPS)))
    colors = _named(palette)[0] if isinstance(palette, str) else tuple(palette)
    return hexes(blend(colors, np.linspace(0, 1, STOPS)))


def check_name(name: str) -> None:
    _named(name)


def as_hex(color: str) -> str | None:
    """A CSS colour as #rrggbb, or None if it is not one."""
    from PIL import ImageColor

    if color.startswith("tab:"):
        from matplotlib.colors import TABLEAU_COLORS

        color = str(TABLEAU_COLORS.get(color, color))
    try:
        return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(color))
    except ValueError:
        return None


def rgb(colors: Sequence[str]) -> Array:
    """Hex colours as (n, 3) from 0 to 1."""
    return (
        np.array([list(bytes.fromhex(color[1:7])) for color in colors], float).reshape(-1, 3) / 255
    )


def hexes(values: Any) -> tuple[str, ...]:
    return tuple(
        "#" + bytes(row).hex() for row in np.rint(np.asarray(values)[:, :3] * 255).astype(np.uint8)
    )


@cache
def readable(color: str, page: str) -> str:
    """The colour, darkened or lightened until text in it has WCAG's contrast of 4.5."""
    own, paper = rgb([color, page])
    ground = luminance(paper) + 0.05
    # Half by shifting all three parts, since mixing with black alone turns pale colours grey.
    steps, end = np.linspace(0, 1, 51)[:, None], float(ground < 0.23)
    tries = (own + steps * (end - own) + (own + steps * (2 * end - 1)).clip(0, 1)) / 2
    contrast = np.abs(np.log((luminance(tries) + 0.05) / ground))
    return hexes(tries[[np.argmax(contrast >= np.log(4.55))]])[0]


def blend(colors: Sequence[str], shares: Array) -> Array:
    stops = np.linspace(0, 1, len(colors))
    return np.column_stack([np.interp(shares, stops, channel) for channel in rgb(colors).T])


@cache
def _named(name: str) -> tuple[tuple[str, ...], bool]:
    """A palette's colours, and whether they are stops of a ramp."""
    from matplotlib import colormaps

    if name in colormaps:
        colormap = colormaps[name]
        return hexes(colormap(np.arange(colormap.N))), colormap.N > 40
    base = name.removesuffix("_r")
    if base in _SEABORN or re.match("(light|dark|blend|ch):", base):
        is_ramp = base not in _SEABORN[:6]
        colors = _from_seaborn(base, 64 if is_ramp else None)
    elif base in _VEGA:
        colors = _from_vega(base)
        is_ramp = len(colors) > 20
    else:
        hint = did_you_mean(name, [*_VEGA, *colormaps, *_SEABORN])
        raise HdgramError(
            f"Unknown palette {name!r}.{hint} Use a Vega, matplotlib or seaborn name, a list of "
            "colours, or a mapping from categories to colours."
        )
    return colors[:: 1 if name == base else -1], is_ramp


def _from_seaborn(name: str, count: int | None) -> tuple[str, ...]:
    import seaborn

    try:
        return tuple(seaborn.color_palette(name, count).as_hex())
    except ValueError, TypeError, KeyError:
        raise HdgramError(f"seaborn has no palette {name!r}. Check its colours.") from None


def _from_vega(name: str) -> tuple[str, ...]:
    """Ask Vega itself, so that videos and rasters get the colours that a browser would."""
    require_address_space()
    import vl_convert

    spec = {
        "data": [{"name": "stops", "transform": [{"type": "sequence", "start": 0, "stop": 64}]}],
        "scales": [
            {"name": "few", "type": "ordinal", "domain": list(range(64)), "range": {"scheme": name}}
        ],
        "marks": [
            {
                "type": "symbol",
                "from": {"data": "stops"},
                "encode": {"enter": {"fill": {"scale": "few", "field": "data"}}},
            }
        ],
    }
    marks = vl_convert.vega_to_scenegraph(spec)["scenegraph"]["items"][0]["items"]
    fills = [as_hex(item.get("fill") or "") for mark in marks for item in mark["items"]]
    return tuple(dict.fromkeys(fill for fill in fills if fill))
