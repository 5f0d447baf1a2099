"""The frozen record that a verb builds.

Records are the one definition of the grammar. Validation, comparisons, cache keys, `explain()`
and spec files all read their options from here.
"""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from hdgram.errors import HdgramError, UnusedOptionError, unknown
from hdgram.limits import require_panels
from hdgram.records.claims import Claims
from hdgram.records.kinds import Kind, Speller, code
from hdgram.records.registry import VERBS, is_built_in

REQUIRED: Any = object()


class Option(NamedTuple):
    kind: Kind
    default: Any
    compares: bool
    only: Mapping[str, tuple[Any, ...]]


def option(
    kind: Kind,
    *,
    default: Any = REQUIRED,
    compares: bool = False,
    only: Mapping[str, tuple[Any, ...]] | None = None,
) -> Any:
    """Declare an option. If it `compares`, a list of values makes one panel each.

    `only` names the values that another option must have for this one to apply.
    """
    return Option(kind, default, compares, only or {})


def declared_in(cls: type) -> dict[str, Option]:
    """A class's options and its bases'. What is required comes first, as it does in a call."""
    inherited = (
        item for base in cls.__mro__[::-1] for item in vars(base).get("options", {}).items()
    )
    own = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
    return dict(sorted((dict(inherited) | own).items(), key=lambda o: o[1].default is not REQUIRED))


def faults_of(cls: Any, needed: Iterable[str], taken: Iterable[str] = ()) -> Iterator[str]:
    """Of a user's class: methods that it lacks, and options that could not work."""
    bases = [base for base in cls.__mro__ if is_built_in(base)]
    for name in needed:
        if getattr(cls, name) is getattr(bases[0], name):
            yield f"it needs {name}()."
    if cls.__init__ is not bases[0].__init__:
        yield "declare its settings with option(), and drop __init__."
    for name, declared in cls.options.items():
        is_open = name in (*bases[0].options, "metric", "ordinal") or not hasattr(bases[0], name)
        if name in (*taken, "name", "verb") or not is_open:
            yield f"hdgram has its own use for {name!r}. Rename that option."
        if not isinstance(declared.kind, Kind):
            yield f"the option {name!r} needs a kind, such as Number(0, 1)."
        if declared.default is not REQUIRED and declared.default is not None:
            declared.kind.check(declared.default, f"The default of {cls.__name__}({name}=…)")


class Compared(tuple[Any, ...]):
    """The values of an option that was given a list."""


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(option,))
class Record:
    verb: ClassVar[str]
    options: ClassVar[dict[str, Option]] = {}
    #: Whether this record takes the place of earlier ones with the same verb.
    overrides: ClassVar[bool] = False
    #: Whether its columns only set how rows look, and so leave a block of features whole.
    is_channel: ClassVar[bool] = False
    #: Whether it follows the groups of `by` through time.
    follows_groups: ClassVar[bool] = False
    #: If it was read from a spec file, the file's folder. It then opens no file outside that, and
    #: is drawn even if it does nothing.
    folder: ClassVar[Path | None] = None
    #: Whether its column holds the classes for whatever learns from labels and names none.
    gives_classes: ClassVar[bool] = False
    #: Whether its verb takes even the first option by name alone.
    keywords_only: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.options = declared_in(cls)

    @classmethod
    def family_and_name(cls) -> tuple[str, str]:
        return VERBS, cls.verb

    @classmethod
    def faults(cls) -> Iterator[str]:
        return faults_of(cls, ())

    @classmethod
    def options_for(cls, given: Mapping[str, Any]) -> dict[str, Option]:
        """Those of a call with these values, which may bring options of their own."""
        return cls.options

    @classmethod
    def every_option(cls) -> dict[str, Option]:
        """Those that any call could have."""
        return cls.options

    def __init__(self, **given: Any) -> None:
        vars(self)["options"] = self.options_for(given)
        for name in given.keys() - self.options.keys():
            raise unknown(f"{self.verb}() option", name, self.every_option())
        for name, declared in self.options.items():
            value = given.get(name, declared.default)
            if value is REQUIRED:
                raise HdgramError(f"{self.verb}() needs {name}.")
            vars(self)[name] = checked(declared, value, f"{self.verb}({name}=…)")
        require_panels(math.prod(map(len, self.compared().values())))
        self.check_comparison()
        for name, declared in self.options.items():
            for key, takers in declared.only.items():
                self.require_use(name, key, takers)
        for _, variant in self.variants():
            variant.check()

    def check(self) -> None:
        """Refuse options that are each valid but do not go together. Sees one panel's values."""

    def check_comparison(self) -> None:
        """The same, for what can be judged only across panels."""

    def require_use(self, name: str, key: str, takers: tuple[Any, ...]) -> None:
        """Refuse the option `name` unless, in some panel, the option `key` is one of `takers`."""
        if name in self.chosen() and not any(value in takers for value in self.values(key)):
            wanted = " or ".join(repr(taker) for taker in takers if taker is not None)
            message = f"{self.verb}({name}=…) applies only with {key}={wanted}. Drop {name}=."
            raise UnusedOptionError(message, name)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{self.verb}() is frozen")

    def replaced(self, **changes: Any) -> Self:
        """A copy with some options changed. The values are trusted, not checked."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            name: value
            for name, declared in self.options.items()
            if fingerprint(value := getattr(self, name)) != fingerprint(declared.default)
        }

    def settings(self) -> dict[str, Any]:
        """The options that apply, defaults too, but for switches that were left off."""
        return {
            name: getattr(self, name)
            for name, declared in self.options.items()
            if all(getattr(self, key) in takers for key, takers in declared.only.items())
            and not (getattr(self, name) is declared.default is False)
        }

    def key_columns(self, name: str) -> tuple[Any, ...]:
        """The columns of its `by` or `on`, if it has such keys for later verbs to follow."""
        return own if isinstance(own := vars(self).get(name), tuple) else ()

    def compared(self) -> dict[str, Compared]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Compared)}

    def values(self, name: str) -> tuple[Any, ...]:
        """An option's value in each panel."""
        value = getattr(self, name)
        return value if isinstance(value, Compared) else (value,)

    def variants(self) -> Iterator[tuple[dict[str, Any], Self]]:
        """Each combination of compared values, and the record that has just those."""
        compared = self.compared()
        for values in itertools.product(*compared.values()):
            choice = dict(zip(compared, values, strict=True))
            yield choice, self.replaced(**choice)

    def method_title(self, method: str) -> str:
        """What stands above this method's panel in a comparison."""
        return method

    @property
    def is_supervised(self) -> bool:
        """Whether it learns from labels, and so holds subjects out whole to test itself."""
        return False

    @property
    def orders_rows(self) -> bool:
        """Whether it goes along each group of `by` in the order of `on`."""
        return "on" in self.options

    @property
    def reads_features(self) -> bool | None:
        """True if it needs the input's features, False if it takes their place, and else None."""
        return None

    def claims(self) -> Claims:
        """The columns and vectors that this record uses as labels or keys."""
        labels = [
            label
            for name, declared in self.options.items()
            for value in self.values(name)
            for label in declared.kind.claims(value)
        ]
        names = frozenset(label for label in labels if isinstance(label, str))
        vectors = tuple(label for label in labels if not isinstance(label, str))
        return (
            Claims(names, vectors=vectors)
            if self.is_channel
            else Claims(keys=names, vectors=vectors)
        )

    def __repr__(self) -> str:
        return self.as_code(code)

    def as_code(self, spell: Speller) -> str:
        words = [
            self.options[name].kind.as_code(name, v, spell) for name, v in self.chosen().items()
        ]
        first = next(iter(self.options), None)
        if first in self.chosen() and not self.keywords_only:
            words[0] = words[0].removeprefix(f"{first}=")
        return f"{self.verb}({', '.join(words)})"


def checked(declared: Option, value: Any, where: str) -> Any:
    """An option's value as a record keeps it."""
    kind, default, compares, _ = declared
    if value is None and default is None:
        return None
    if not (compares and kind.is_several(value)):
        return kind.check(value, where)
    require_panels(len(value))
    values = Compared(checked(declared, each, where) for each in value)
    if any(isinstance(each, Compared) for each in values):
        raise HdgramError(f"{where} takes a list of values to compare, not of lists.")
    if not values or len(set(map(fingerprint, values))) < len(values):
        raise HdgramError(f"{where} needs a list of different values to compare.")
    return values


class _Identity:
    """Compares by identity, and keeps its object alive so that the identity is not reused."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def fingerprint(value: object) -> Hashable:
    """A key that is equal for values that are sure to mean the same."""
    if value is None or isinstance(value, str | int | float):
        return isinstance(value, bool), value
    if isinstance(value, Record):
        given = {n: own for n, own in vars(value).items() if own is not None and n != "options"}
        return _Identity(type(value)), fingerprint(dict(sorted(given.items())))
    if isinstance(value, Mapping):
        return dict, tuple(map(fingerprint, value.items()))
    if isinstance(value, tuple):
        return tuple, tuple(map(fingerprint, value))
    return _Identity(value)
