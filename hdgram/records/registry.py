"""The one door by which verbs and methods join the grammar.

A built-in class registers itself when its module is imported, which waits until it is wanted.
"""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Protocol

from hdgram.errors import HdgramError, unknown

#: The family of the verbs themselves. Each other family is the methods of the verb of its name.
VERBS = "verb"
#: The modules and packages that hold each family, with those that are quick to import first.
_HOMES = {
    VERBS: (
        "scene.scales.channels", "scene.coords.placement", "scene.style", "scene.details",
        "scene.views",
        "scene.marks", "scene.tours", "steps",
    ),
    "impute": ("methods.impute.simple", "methods.impute"),
    "normalize": ("methods.stats.scaling",),
    "reduce": ("methods.decomposition", "methods.manifold", "methods.tours"),
    "cluster": ("methods.cluster",),
    "outliers": ("methods.cluster.outliers",),
}  # fmt: skip

_built_in: dict[tuple[str, str], Any] = {}
_added: dict[tuple[str, str], Any] = {}
#: A spec's own attributes, which no added verb could be reached past.
reserved: set[str] = set()


class Registrable(Protocol):
    @classmethod
    def family_and_name(cls) -> tuple[str, str]: ...

    @classmethod
    def faults(cls) -> Iterator[str]:
        """What is wrong with its definition."""


def is_built_in(cls: type) -> bool:
    """Whether hdgram's own tests vouch for it. It is no trait, which a subclass would inherit."""
    return cls.__module__.startswith("hdgram.")


def register[R: type[Registrable]](cls: R) -> R:
    """Add a method, step or mark of your own to the grammar. See [Extending](extending.md).

    Registering a name again replaces the class, and specs that exist keep the old one.
    """
    is_own = is_built_in(cls)
    try:
        for fault in () if is_own else cls.faults():
            raise HdgramError(f"{cls.__name__} cannot be registered: {fault}")
        key = family, name = cls.family_and_name()
    except AttributeError, TypeError:
        raise HdgramError(
            "register() takes a subclass of one of the bases in hdgram.extend, with its `name` if "
            "it is a method, and else its `verb`."
        ) from None
    if is_own:
        _built_in[key] = cls
    elif _find_built_in(family, name) or (family == VERBS and name in reserved):
        raise HdgramError(f"hdgram has its own {_noun(family)} {name!r}. Choose another name.")
    elif family == VERBS and (not name.isidentifier() or name.startswith("_")):
        raise HdgramError(f"A verb is called as spec.verb(), so {name!r} cannot be one.")
    else:
        _added[key] = cls
    return cls


def lookup(name: str, family: str = VERBS, *, also: tuple[str, ...] = ()) -> Any:
    """The class with this name. Only hdgram's own modules are ever imported to find it."""
    if (found := _added.get((family, name)) or _find_built_in(family, name)) is None:
        error = unknown(_noun(family), name, [*also, *registered(family)])
        raise HdgramError(f"{error} One that is not built in must be registered first.")
    return found


def registered(family: str = VERBS) -> dict[str, Any]:
    """Every class of the family by name, built in or added."""
    _find_built_in(family, "")
    return dict(sorted({**_of(family, _built_in), **added(family)}.items()))


def added(family: str = VERBS) -> dict[str, Any]:
    """Those that users have registered."""
    return _of(family, _added)


def _of(family: str, classes: dict[tuple[str, str], Any]) -> dict[str, Any]:
    return {name: cls for (own, name), cls in list(classes.items()) if own == family}


def _noun(family: str) -> str:
    return family if family == VERBS else f"{family}() method"


def _find_built_in(family: str, name: str) -> Any:
    for module in sorted(_modules(family), key=lambda path: not path.endswith(f".{name}")):
        if (family, name) in _built_in:
            break
        import_module(module)
    return _built_in.get((family, name))


@cache
def _modules(family: str) -> list[str]:
    found = []
    for home in (f"hdgram.{home}" for home in _HOMES.get(family, ())):
        folders = (spec := find_spec(home)) and spec.submodule_search_locations
        found += [m.name for m in pkgutil.iter_modules(folders, f"{home}.")] if folders else [home]
    return found
