"""The entries of a step's table of methods."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from hdgram.errors import HdgramError, UnusedOptionError, listing
from hdgram.records.record import Record


class Entry(NamedTuple):
    #: How a subtitle names the method.
    label: str
    #: "module:name" below `hdgram.methods`, imported only when the method runs.
    path: str
    #: The options that it takes. A method that draws random numbers lists "seed".
    takes: tuple[str, ...] = ()
    #: Traits that its step asks about, such as "sparse" or "linear".
    traits: frozenset[str] = frozenset()

    def load(self) -> Any:
        module, name = self.path.split(":")
        return getattr(import_module(f"hdgram.methods.{module}"), name)

    def maker(self, step: Record, seed: int, **fixed: Any) -> Callable[..., Any]:
        given = {**vars(step), "seed": seed}
        options = {
            key: given[key] for key in self.takes if given[key] is not None and key != "target"
        }
        return partial(self.load(), **options, **fixed)


def entry(label: str, path: str, takes: str = "", traits: str = "") -> Entry:
    return Entry(label, path, tuple(takes.split()), frozenset(traits.split()))


def entry_of(method: Any, catalog: Mapping[str, Entry], of_estimators: Entry) -> Entry:
    """For a method's name, or for a user's estimator, which goes by its class."""
    if isinstance(method, str):
        return catalog[method]
    return of_estimators._replace(label=type(method).__name__)


def check_method_options(
    step: Record,
    catalog: Mapping[str, Entry],
    estimators_take: tuple[str, ...] = (),
    key: str = "method",
) -> None:
    """Refuse an option that none of the step's chosen methods takes."""
    chosen = [catalog[m].takes if isinstance(m, str) else estimators_take for m in step.values(key)]
    for name in step.chosen().keys() - {key}:
        takers = [method for method, known in catalog.items() if name in known.takes]
        if takers and not any(name in takes for takes in chosen):
            methods = listing(step.values(key))
            raise HdgramError(
                f"{step.verb}({methods}) has no option {name!r}, which is for {listing(takers)}."
            )


def require_use(record: Record, name: str, key: str, takers: tuple[Any, ...]) -> None:
    """Refuse the option `name` unless, in some panel, the option `key` is one of its `takers`."""
    if name in record.chosen() and not any(value in takers for value in record.values(key)):
        wanted = " or ".join(repr(taker) for taker in takers if taker is not None)
        message = f"{record.verb}({name}=…) applies only with {key}={wanted}. Drop {name}=."
        raise UnusedOptionError(message, name)


def without_unused(step: Any, catalog: Mapping[str, Entry], own: Entry) -> Any:
    """The step without options meant for the other methods of a comparison."""
    foreign = {name for known in catalog.values() for name in known.takes} - {"method", *own.takes}
    return step.replaced(
        **{name: step.options[name].default for name in foreign & step.options.keys()}
    )
