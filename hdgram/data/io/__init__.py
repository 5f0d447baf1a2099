"""Read a file as people really save it, or say what is wrong with it."""

from pathlib import Path

from hdgram.data.failures import polars_errors
from hdgram.data.inputs import Input
from hdgram.data.io import formats
from hdgram.data.io.file import File
from hdgram.data.io.folders import files_of, ten_x_samples
from hdgram.data.io.missing import with_gaps
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.text import NotText
from hdgram.data.io.transpose import Exclusion, transposed
from hdgram.errors import HdgramError, did_you_mean


def stamp(path: Path) -> object:
    """Changes whenever a file that the path stands for does."""
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*")]
        raise HdgramError(f"There is no file {str(path)!r}.{did_you_mean(path.name, siblings)}")
    return [
        (f, s.st_mtime_ns, s.st_ctime_ns, s.st_size) for f in files_of(path) for s in [f.stat()]
    ]


def load(
    path: Path,
    options: ReadOptions,
    exclude: Exclusion = None,
    *,
    trusting: bool = True,
) -> Input:
    """The file's table. If `trusting`, a large CSV whose ends are clean is left as a lazy scan.

    Those of the file's columns that are in `exclude` do not become samples when it is transposed.
    """
    try:
        with polars_errors("the file is damaged or cannot be opened"):
            data = (
                _from_folder(path, options)
                if path.is_dir()
                else _from_file(path, options, exclude, trusting)
            )
            data = with_gaps(data, options.missing)
            return transposed(data, exclude) if options.transpose else data
    except HdgramError as error:
        raise HdgramError(f"Cannot read {path.name}: {error}") from error


def _from_folder(path: Path, options: ReadOptions) -> Input:
    if not files_of(path):
        raise HdgramError("it is a folder of neither Parquet files nor 10x counts. Name one file.")
    name = "10x folder" if ten_x_samples(path) else "Parquet folder"
    return formats.reader(name, options)(path, options)


def _from_file(path: Path, options: ReadOptions, exclude: Exclusion, trusting: bool) -> Input:
    file = File(path)
    if not file.head:
        raise HdgramError("the file is empty.")
    read = formats.reader(name := formats.identify(file), options)
    if name == formats.TEXT and trusting:
        from hdgram.data.io.number_rows import read_if_plain
        from hdgram.data.io.scan import scan_if_clean

        quick = (
            read_if_plain(file, options, exclude)
            if options.transpose
            else scan_if_clean(file, options)
        )
        if quick is not None:
            return quick
    try:
        return read(file, options)
    except NotText:
        raise formats.unread("a binary file of an unknown kind") from None
