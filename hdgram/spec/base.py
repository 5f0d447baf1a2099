"""What every verb is built on."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeAlias, TypeVar, cast

from hdgram.data.index import paired
from hdgram.errors import unknown
from hdgram.serialize.verbs import record_of

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

#: One value, or a list of values to compare in a panel each.
Compare: TypeAlias = T | Sequence[T]
#: One column name, or several.
Columns = str | Sequence[str]


def verb(method: F) -> F:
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

    def __init__(self, plan: Any) -> None:
        vars(self)["_plan"] = plan

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A spec is immutable: each verb returns a new one.")

    def _then(self, verb: str, given: Mapping[str, Any]) -> Self:
        """A new spec with one more record. `given` is the calling verb's `locals()`."""
        record = record_of(verb)
        source = getattr(self._plan, "source", None)
        options = {
            name: paired(given[name], source)
            if source and declared.kind.takes_vectors
            else given[name]
            for name, declared in record.options.items()
        }
        return type(self)(self._plan.plus(record(**options)))
