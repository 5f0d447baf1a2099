"""Which flag gives which option of which verb."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hdgram.errors import HdgramError

#: Each flag that the user gave, by its parameter's name.
Given = Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    verb: str
    #: Any of these flags asks for the call.
    asked_by: tuple[str, ...]
    #: The flag for each option, in the verb's own order. `unnamed` stands for its `*args`.
    flags: Mapping[str, str]
    #: False for a second flag to the same verb, which advice about that verb does not mean.
    is_main: bool = True

    def is_in(self, given: Given) -> bool:
        return any(name in given for name in self.asked_by)

    def options(self, given: Given) -> dict[str, Any]:
        return {option: given[name] for option, name in self.flags.items() if name in given}

    def after(self, spec: Any, given: Given) -> Any:
        """An option given once is a value, and one given more often is a comparison."""
        options = self.options(given)
        unnamed = options.pop("unnamed", ())
        for option, value in options.items():
            options[option] = value[0] if isinstance(value, list) and len(value) == 1 else value
        return getattr(spec, self.verb)(*unnamed, **options)


def call(
    verb: str, *alike: str, asked_by: Sequence[str] = (), is_main: bool = True, **flags: str
) -> Call:
    """`alike` are options whose flags have their names. By default the verb's name asks for it."""
    return Call(verb, tuple(asked_by) or (verb,), flags | {name: name for name in alike}, is_main)


def given_in(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: own for name, own in parameters.items() if own is not None and own is not False}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def require_used(calls: Sequence[Call], given: Given) -> None:
    """Refuse a flag that only sets an option of a call that nothing asked for."""
    for name in given:
        takers = [own for own in calls if name in own.flags.values()]
        if takers and not any(own.is_in(given) for own in takers):
            needed = " or ".join(flag(own.asked_by[0]) for own in takers)
            raise HdgramError(f"{flag(name)} applies only with {needed}.")
