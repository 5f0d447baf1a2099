"""GIF and MP4."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from hdgram.errors import HdgramError
from hdgram.extras import require
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.progress import progress
from hdgram.render.raster.canvas import Canvas
from hdgram.scene.model import Scene

MAX_FRAMES = 10_000
#: FFmpeg's numbers for these.
_BT709, _SRGB, _LIMITED = 1, 13, 1


def write_video(scene: Scene, path: Path, scale: float | None, fps: float) -> None:
    if not scene.duration:
        raise HdgramError(
            "This chart does not move. Add animate(), spin() or tour(), or save a .png."
        )
    is_gif = path.suffix.lower() == ".gif"
    if is_gif:  # a GIF counts time in hundredths of a second, and players slow down below two
        fps = 100 / max(2, round(100 / fps))
    count = max(2, round(scene.duration * fps))
    if count > MAX_FRAMES:
        raise HdgramError(
            f"{scene.duration:g} seconds at fps={fps:g} is {count:,} frames, and the limit is "
            f"{MAX_FRAMES:,}. Lower fps= or duration=."
        )
    canvas = Canvas(scene, scale or (1 if is_gif else 2), playing=True)
    frames = (canvas.frame(share) for share in progress(np.linspace(0, 1, count), path.suffix[1:]))
    if is_gif:
        require_memory(
            count * canvas.ground[:, :, 0].size, f"A GIF of {count:,} frames", "Save an .mp4"
        )
        _write_gif(canvas, frames, path, fps)
    else:
        _write_mp4(frames, path, fps)


def _write_gif(canvas: Canvas, frames: Iterator[Array], path: Path, fps: float) -> None:
    """One palette for all frames, so that colours do not flicker."""
    glimpses = np.vstack([canvas.frame(share).copy() for share in (0.1, 0.4, 0.7, 1)])
    palette = Image.fromarray(glimpses).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # Pillow's own lookup rounds white to grey, so each colour's nearest entry is found here.
    colors = np.array(palette.getpalette(), np.uint8).reshape(-1, 3)
    page = canvas.ground[0, 0, :3]
    colors[np.abs(colors - page.astype(int)).sum(axis=1).argmin()] = page
    nearest = _Nearest(colors)
    ground = canvas.ground.view(np.uint32)[:, :, 0]
    base = nearest(ground.ravel()).reshape(ground.shape)

    def indexed(frame: Array) -> Image.Image:
        packed, entries = frame.view(np.uint32)[:, :, 0], base.copy()
        changed = packed != ground
        entries[changed] = nearest(packed[changed])
        image = Image.fromarray(entries)
        image.putpalette(colors.tobytes())
        return image

    first, rest = indexed(next(frames)), map(indexed, frames)
    first.save(
        path, save_all=True, append_images=rest, duration=round(1000 / fps), loop=0, optimize=False
    )


class _Nearest:
    """The palette entry nearest to each packed RGBA colour, remembered as colours are met."""

    def __init__(self, colors: Array) -> None:
        self._colors = colors.astype(np.float32)
        self._known = np.zeros(1 << 24, np.uint16)

    def __call__(self, packed: Array) -> Array:
        keys = packed & 0xFFFFFF
        new = np.unique(keys[self._known[keys] == 0])
        rgb = new.view(np.uint8).reshape(-1, 4)[:, :3].astype(np.float32)
        distances = np.square(self._colors).sum(axis=1) - 2 * rgb @ self._colors.T
        self._known[new] = distances.argmin(axis=1) + 1
        return (self._known[keys] - 1).astype(np.uint8)


def _write_mp4(frames: Iterator[Array], path: Path, fps: float) -> None:
    av = require("av", "video", "Saving an MP4")
    first = next(frames)
    with av.open(str(path), "w", options={"movflags": "faststart"}) as file:
        settings = {"crf": "20", "preset": "veryfast"}
        stream = file.add_stream("h264", Fraction(fps).limit_denominator(1001), options=settings)
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = first.shape[:2], "yuv420p"
        # Players take untagged video for BT.709, so it is converted to that and says so.
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc, codec.color_range = _SRGB, _LIMITED
        for frame in itertools.chain([first], frames):
            picture = av.VideoFrame.from_ndarray(frame, format="rgba")
            file.mux(stream.encode(picture.reformat(format="yuv420p", dst_colorspace="ITU709")))
        file.mux(stream.encode())
