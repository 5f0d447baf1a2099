"""Download a case study's file once, and check that it is the right one."""

import os
from pathlib import Path

from hdgram.errors import HdgramError, Unavailable

BASE_URL = "https://raw.githubusercontent.com"
_HYPERTOOLS = "ContextLab/hypertools/5833a0a00a5e51e3feedfd8ee1d4697ba9a54ce9/examples/sample_data"
_NOTEBOOKS = "ContextLab/hypertools-paper-notebooks/56cae8d472c0a6774a83765e8950eb276d361b69/data"
_FIVETHIRTYEIGHT = "fivethirtyeight/data/fcf572c4fba05a42f1f34f415bd5e6dc389efd68"
_PENGUINS = "allisonhorst/palmerpenguins/8957207b78d6ccd1b4654a9dd9c9041b657478ab/inst/extdata"
_ARRHYTHMIA = (
    "LarianeMohceneMouad/Arrhythmia-Hepatitis-Machine-Learning/"
    "c8021a32cf34e772a4bd44894e4efa0e5653350b"
)
_HARMONY = "immunogenomics/harmony/df19af23ae0639bd6ea2da63898f973f08c85862/data"
_BANKING = "PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
_VEGA = "vega/vega-datasets/cad85578e232704bb0453544742440038038c6a2/data"
_VEGAN = "cran/vegan/b7c7236f6309197f074a094e69fadf80441c0aa5/data"
#: The folder that each file is published in, and its SHA-256.
FILES = {
    "weights.mat": (
        _HYPERTOOLS,
        "b8c06fa3da0ce6d696b2a11837928760971423058b9b86bb7296a7fc35aa04f0",
    ),
    "mushrooms.csv": (
        _NOTEBOOKS,
        "f0284c7a4210c4b0793713de9c45841d66f9bb27f6408f8bfedb6b34e6d6f53c",
    ),
    "education.csv": (
        _NOTEBOOKS,
        "ca48b2373f389b32d57b62293f3930f82a3d93eb7f84457940df69208e2edade",
    ),
    "temperatures.csv": (
        _NOTEBOOKS,
        "0e0a556ee359b68908b239fdd704fa031f0c38d6015c32c6222212bb723bb716",
    ),
    "NFL_fandom_data-google_trends.csv": (
        f"{_FIVETHIRTYEIGHT}/nfl-fandom",
        "9ebcdb0d754ef5cd7010a62a239c84663808f634a7bd637cc067763e289cc25e",
    ),
    "BarackObama.csv": (
        f"{_FIVETHIRTYEIGHT}/twitter-ratio",
        "10ae7b75111807a5acdf3c5aaeaaeb5eb463d837350cdf5f84506b4f09c42b5b",
    ),
    "realDonaldTrump.csv": (
        f"{_FIVETHIRTYEIGHT}/twitter-ratio",
        "fa6e23f588c254a15fc1afa969cf540af7347eb1a5286397891bb3adb861c4e9",
    ),
    "penguins.csv": (_PENGUINS, "f204db2c753b0937caac3cb35258562c14f073e4bbc76be24b4c51ce22767a93"),
    "arrhythmia.data": (
        _ARRHYTHMIA,
        "a7f0f4ca289a4c58b5ed85a9adb793189acd38425828ce3dfbb70adb45f30169",
    ),
    "pbmc_stim.RData": (
        _HARMONY,
        "d85a18ce8ec9dcb4ac86c8e195ed53ff893c5952a7d6bf70035a17856c9dc0ef",
    ),
    "banking_train.csv": (
        _BANKING,
        "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    ),
    "banking_test.csv": (
        _BANKING,
        "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
    ),
    "gapminder.json": (_VEGA, "70630efd862153116c1518a098a5a3bc4ca8c9f037306f86fba282a2720909b9"),
    "dune.rda": (_VEGAN, "613156178d6b7cc81579e7f096b4202229e83bc871f7974e1e3ef16389e75b18"),
    "dune.env.rda": (_VEGAN, "7a1cda26babc5db30d7ae3def2b10c2bb4f3d0002f078afbf2307829f60b09c5"),
}
_PUBLISHED_AS = {"banking_train.csv": "train.csv", "banking_test.csv": "test.csv"}


def fetch(name: str) -> Path:
    """The file in the folder HDGRAM_DATA if it is there, and else from the download cache."""
    import pooch

    folder, digest = FILES[name]
    if (own := os.environ.get("HDGRAM_DATA")) and (path := Path(own).expanduser() / name).is_file():
        if pooch.file_hash(str(path)) != digest:
            raise HdgramError(
                f"{path} is not the published file: its SHA-256 differs. Replace or remove it."
            )
        return path
    url, cache = f"{BASE_URL}/{folder}/{_PUBLISHED_AS.get(name, name)}", pooch.os_cache("hdgram")
    try:
        return Path(pooch.retrieve(url, digest, name, cache))
    except (OSError, ValueError) as error:
        cause = (
            "the download is not the published file"
            if type(error) is ValueError
            else "it could not be downloaded"
        )
        raise Unavailable(
            f"{name} is needed, and {cause}. Get it from {url} and put it in {own or cache} "
            "under that name, or in any folder that the environment variable HDGRAM_DATA names."
        ) from error
