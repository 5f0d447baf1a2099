"""Pixels as a PNG in a URL, and as a layer."""

import base64
import io

import numpy as np
import polars as pl
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.scene.model import Layer, Rows


def to_picture(rgba: Array) -> Image.Image:
    """From (h, w, 4) values between 0 and 1."""
    # Six bits a channel look the same and pack much smaller.
    levels = (rgba * 63 + 0.5).astype(np.uint8)
    return Image.fromarray(levels << 2 | levels >> 4)


def data_url(picture: Image.Image) -> str:
    picture.save(file := io.BytesIO(), "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def picture_layer(picture: Image.Image, corners: Array) -> Layer:
    """One picture that fills the box between two corners."""
    return Layer("image", Rows(corners[:1], corners[1:], text=pl.Series([data_url(picture)])))
