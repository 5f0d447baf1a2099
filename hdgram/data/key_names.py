"""What a column's name says of it, in any letter case and spelling."""

import itertools
import re
from collections.abc import Iterable
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+|#")
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")
_NUMBER = re.compile(r"^[-+−]?\d+(\.\d+)?|\d+(\.\d+)?")

CALENDAR = ("year", "month", "day")
_TIME = re.compile(rf"(time|timestamp|timepoint)(s|sec|seconds|ms)?|frame|{'|'.join(CALENDAR)}")
_UNITS_OF_STUDY = (
    "subject|subj|participant|patient|sample|session|trial|user|record|row|case|respondent"
)
_IDENTITY = re.compile(
    rf"subject|participant|session|trial|identifier|idref|#?[fi]id|({_UNITS_OF_STUDY}|id)(id|number|num|no|nr|#)"
)
_OTHER = re.compile(r"index|unnamed\d*|indexlevel\d+|nulldaskindex|labels?|target")
_GENES = r"(ensembl|entrez)?(gene|transcript|probe|probeset|peak|otu|feature)(id|name|symbol)?"
_CHROMOSOMES = r"#?(chr|chrom|chromosome|seqnames?)"
_PLACES = rf"{_CHROMOSOMES}|(chrom|gene|tx)?(start|end|stop|pos|position|strand|width)"
_SIZES = r"(gene|transcript|exon|eff|effective)?(length|len)(bp)?|gc(content)?"
_STATISTICS = (
    r"basemean|log2?f(old)?c(hange)?|lfcse|stat|(adj)?[pq]val(ue)?|padj|fdr|aveexpr|logcpm|npeaks"
)
_AXES = (
    r"(wavelength|wavenumber|ramanshift|frequency|energy|lambda)s?(nm|cm1|hz|ev)?|nm|cm1|ppm|2theta"
)
_FEATURE = re.compile(
    rf"{_GENES}|{_SIZES}|{_STATISTICS}|{_AXES}|entrez|name|pixel|gweight|gorder"
    r"|(row|average)?(mz|mass|rt|retentiontime)(min|max|med)?"
)

#: Names that mark a key only if the values rise as a time does, or are a few whole numbers.
PERHAPS_TIMES = frozenset({"t", "tr", "step", "epoch"})
PERHAPS_CLASSES = frozenset(
    {"class", "group", "cluster", "batch", "site", "run", "fold", "split", "condition"}
)


@lru_cache(1 << 16)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(_UNIT.sub("", name)))


def spelling(name: str) -> str:
    """Without case, separators or a unit in brackets: "Time Point (s)" is "timepoint"."""
    return "".join(_words(name))


def unit_of(name: str) -> str:
    """What stands in brackets at its end, unless that is a number."""
    unit = match[0].strip()[1:-1].strip() if (match := _UNIT.search(name)) else ""
    return "" if unit[:1].isdigit() else unit


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(spelling(name)))


def names_date(name: str) -> bool:
    return "date" in (_words(name)[:1] + _words(name)[-1:])


def names_identity(name: str) -> bool:
    return _words(name)[-1:] == ("id",) or bool(_IDENTITY.fullmatch(spelling(name)))


def is_row_key(name: str) -> bool:
    """Whether the name alone marks the column as a key."""
    is_time = names_time(name) or names_date(name)
    return is_time or names_identity(name) or bool(_OTHER.fullmatch(spelling(name)))


def gene_positions(names: Iterable[str]) -> set[str]:
    """In a table of genes or peaks, the columns that say where each lies and how long it is."""
    words = {name: spelling(name) for name in itertools.islice(names, 12)}
    text = " ".join(words.values())
    has_places = re.search(rf"(^| )({_CHROMOSOMES}|start (end|stop))( |$)", text)
    has_genes = any(re.fullmatch(f"{_GENES}|effectivelength", word) for word in words.values())
    pattern = f"{_PLACES}|{_SIZES}" if has_places else _SIZES
    is_genomic = has_genes or re.search(rf"(^| ){_CHROMOSOMES} (\w+ )?(chrom)?(start|pos)", text)
    return {name for name, word in words.items() if is_genomic and re.fullmatch(pattern, word)}


def names_feature(name: str) -> bool:
    """Whether, in a table with a feature to a row, the column names or describes them."""
    return bool(_FEATURE.fullmatch(spelling(name)))


def family_name(name: str) -> str:
    """What is left once numbers are removed, which `roi1` and `roi2` have in common."""
    return _NUMBER.sub("", name).strip(" .,_-#%").lower()
