"""What every verb is built on."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, cast

from hdgram.data.index import paired
from hdgram.errors import unknown
from hdgram.records import registry

#: One value, or a list of values to compare in a panel each.
type Compare[T] = T | Sequence[T]
#: One column name, or several.
Columns = str | Sequence[str]


def _with_checked_names[F: Callable[..., Any]](method: F) -> F:
    """Report a misspelt option as an HdgramError, with the nearest valid name."""
    code = method.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    @functools.wraps(method)
    def checked(self: Any, /, *arguments: Any, **options: Any) -> Any:
        for name in options.keys() - names:
            raise unknown(f"{method.__name__}() option", name, names)
        return method(self, *arguments, **options)

    return cast(F, checked)


class Verbs:
    _plan: Any

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if cls.__module__.startswith("hdgram.") and not name.startswith("_"):
                registry.reserved.add(name)
                if inspect.isfunction(member) and not inspect.getfullargspec(member).varkw:
                    setattr(cls, name, _with_checked_names(member))

    def __init__(self, plan: Any) -> None:
        vars(self)["_plan"] = plan

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A spec is immutable: each verb returns a new one.")

    def _then(self, verb: str, arguments: Mapping[str, Any]) -> Self:
        """A new spec with one more record. `arguments` are the calling verb's `locals()`."""
        record, source = registry.lookup(verb), vars(self._plan).get("source")
        given = {
            name: value
            for name, value in arguments.items()
            if name in record.options or (value is not None and name not in ("self", "options"))
        } | arguments.get("options", {})
        for name, declared in record.options_for(given).items():
            if source and declared.kind.takes_vectors and name in given:
                given[name] = paired(given[name], source)
        return type(self)(self._plan.plus(record(**given)))
