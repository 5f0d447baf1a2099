"""More colours than any ready-made palette has, as far apart as they can be for every reader."""

import itertools

import numpy as np

from hdgram.methods.arrays import Array

# On linear RGB: usual sight, then protanopia and deuteranopia (Machado and others, 2009).
_SIGHTS = np.array(
    [
        np.eye(3),
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    ]
)
# Linear RGB to cone responses, and their cube roots to Oklab (Ottosson, 2020).
_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def _linear(rgb: Array) -> Array:
    return np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def luminance(rgb: Array) -> Array:
    return _linear(rgb) @ [0.2126, 0.7152, 0.0722]


def as_seen(rgb: Array) -> Array:
    """(sights, colours, 3): coordinates in which distance is the difference that each sees."""
    return np.cbrt((_linear(rgb) @ _SIGHTS.mT).clip(0, 1) @ _CONES.T) @ _OKLAB.T


def differences(rgb: Array) -> Array:
    """Between each two colours: the mean of what most readers see, and the least that any does."""
    seen = as_seen(rgb)
    apart = np.linalg.norm(seen[:, :, None] - seen[:, None], axis=3)
    return (apart[0] + apart.min(axis=0)) / 2


def further_colors(taken: Array, count: int) -> Array:
    """Farthest-point sampling (Glasbey and others, 2007), in the sight that confuses most."""
    choices = np.array(list(itertools.product(np.linspace(0.05, 0.95, 13), repeat=3)))
    lightness, *hue = as_seen(choices)[0].T
    # These show on a light page and a dark one, and are neither neon nor the grey of a gap.
    chroma = np.hypot(*hue)
    choices = choices[(lightness > 0.44) & (lightness < 0.81) & (chroma > 0.08) & (chroma < 0.2)]
    seen = as_seen(choices)

    def gaps(colors: Array) -> Array:
        return np.square(seen[:, :, None] - as_seen(colors)[:, None]).sum(axis=3).min(axis=(0, 2))

    nearest, chosen = gaps(taken), []
    for _ in range(min(count, len(choices))):
        chosen.append(nearest.argmax())
        nearest = np.minimum(nearest, gaps(choices[chosen[-1:]]))
    return choices[np.resize(chosen, count)]
