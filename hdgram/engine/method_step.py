"""A step that runs one of a family of methods, or a scikit-learn estimator."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Self

from hdgram.data.table import Table
from hdgram.engine.admission import require_room
from hdgram.engine.step import Need, Step
from hdgram.errors import HdgramError, listing
from hdgram.methods.method import Method, Tags, Weighing
from hdgram.records.columns import Column
from hdgram.records.kinds import Either, Estimator, Schema, Text, is_sequence
from hdgram.records.record import Option, checked
from hdgram.records.registry import lookup, registered

Classes = Mapping[str, type[Method]]
_NONE: Classes = {}
_ESTIMATOR = ""


class MethodName(Text):
    """The name of a registered method of `verb`, or one of the step's own `words`."""

    wanted = "a method's name"

    def __init__(self, verb: str, *words: str) -> None:
        self.verb, self.words = verb, words

    def freeze(self, value: Any, where: str) -> str:
        if value not in self.words:
            lookup(value, self.verb, also=self.words)
        return str(value)

    def schema(self) -> Schema:
        return {"enum": [*self.words, *registered(self.verb)]}


class MethodStep(Step):
    """Takes the options of its methods beside its own. Those that are None keep their defaults."""

    #: What runs an estimator.
    adapter: ClassVar[type[Method]]
    #: Values of `method` that the step sees to itself, and the method that None stands for.
    words: ClassVar[tuple[str, ...]] = ()
    usual: ClassVar[str] = ""
    reads_features = True

    method: Any
    #: As they were registered when the step was made, so that a new definition is a new step.
    method_classes: Classes = _NONE

    def __init__(self, **given: Any) -> None:
        vars(self)["method_classes"] = self._classes_in(
            given.get("method", self.options["method"].default)
        )
        own = self.options
        super().__init__(
            **{n: value for n, value in given.items() if value is not None or n in own}
        )

    @classmethod
    def options_for(cls, given: Mapping[str, Any]) -> dict[str, Option]:
        method = given.get("method", cls.options["method"].default)
        options = cls._options_with(cls._classes_in(method).values())
        for name in (
            name for name, value in given.items() if name not in options and value is not None
        ):
            if takers := [
                key for key, kind in registered(cls.verb).items() if name in kind.options
            ]:
                named = listing(method if is_sequence(method) else [method or cls.usual])
                raise HdgramError(
                    f"{cls.verb}({named}) has no option {name!r}, which is for {listing(takers)}."
                )
        return {name: options[name] for name in ("method", *given, *options) if name in options}

    @classmethod
    def every_option(cls) -> dict[str, Option]:
        kinds = registered(cls.verb).values()
        options = cls._options_with(kinds)
        for name in options.keys() - cls.options.keys():
            each = (kind.options[name].kind for kind in kinds if name in kind.options)
            distinct = {repr(own.schema()): own for own in each}
            if len(distinct) > 1:
                options[name] = options[name]._replace(kind=Either(*distinct.values()))
        return options

    @classmethod
    def _options_with(cls, classes: Iterable[type[Method]]) -> dict[str, Option]:
        options = dict(cls.options)
        for kind in classes:
            for name, declared in kind.options.items():
                options.setdefault(name, declared._replace(default=None))
        return options

    @classmethod
    def _classes_in(cls, method: Any, known: Classes = _NONE) -> Classes:
        if method is None or isinstance(method, str):
            name = cls.usual if method is None else str(method)
            return (
                {}
                if name in cls.words
                else {name: known.get(name) or lookup(name, cls.verb, also=cls.words)}
            )
        if Estimator().accepts(method):
            return {_ESTIMATOR: cls.adapter}
        parts = (
            method.values()
            if isinstance(method, Mapping)
            else method
            if is_sequence(method)
            else ()
        )
        return {name: kind for part in parts for name, kind in cls._classes_in(part, known).items()}

    def using(self, method: Any) -> Self:
        """This step with one method, and without the options that are meant for others."""
        classes = self._classes_in(method, self.method_classes)
        own = self._options_with(classes.values())
        unset = dict.fromkeys(own.keys() ^ self.options.keys())
        return self.replaced(
            method=method, method_classes=classes, options=own | self.options, **unset
        )

    def method_title(self, method: str) -> str:
        return method if method in self.words else self.method_classes[method].label

    def suited(self, table: Table) -> Self:
        for kind in self.method_classes.values():
            for name, value in self._settings(kind).items():
                if name in kind.options and type(kind.options[name].kind) is Column:
                    table.holder(value)
        return self.using(self.method)

    def given_distances(self, table: Table) -> Self:
        """With a table of distances as its metric, if the method takes one and none is named."""
        is_open = any("metric" in kind.options for kind in self.method_classes.values())
        is_given = table.space.distances and is_open and vars(self)["metric"] is None
        return self.replaced(metric="precomputed") if is_given else self

    def check(self) -> None:
        step = self.using(self.method)
        for kind in step.method_classes.values():
            for name, value in step._settings(kind).items():
                if name in kind.options and kind.options[name].kind is not self.options[name].kind:
                    checked(kind.options[name], value, f"{self.verb}({name}=…)")
        if step.method_classes:
            step.maker()()

    def maker(self, seed: int = 0, **settings: Any) -> Callable[[], Any]:
        """What makes the method afresh, once the step is `using` it."""
        (kind,) = self.method_classes.values()
        return partial(kind, seed=seed, **self._settings(kind) | settings)

    def _settings(self, kind: type[Method]) -> dict[str, Any]:
        given = {name: value for name in kind.options if (value := vars(self)[name]) is not None}
        return given | ({"estimator": self.method} if kind is self.adapter else {})

    def settings(self) -> dict[str, Any]:
        if isinstance(self.method, Mapping) or not self.method_classes:
            return super().settings()
        method = self.maker()()
        return super().settings() | method.settings() | {"method": method.full_name or method.label}

    @property
    def tags(self) -> Tags:
        return self.maker()().tags if self.method_classes else Tags(gaps=True)

    @property
    def label(self) -> str:
        return self.maker()().label

    @property
    def need(self) -> Need:
        return Need.FEATURES if self.tags.gaps else Need.COMPLETE_ROWS

    @property
    def weighing(self) -> Weighing:
        return self.tags.weighing

    @property
    def compares_by(self) -> Any:
        return vars(self).get("metric") or "euclidean"

    @property
    def neighbors_wanted(self) -> int:
        step = self.using(self.method)
        return step.maker()().neighbors_wanted if len(step.method_classes) == 1 else 0

    def check_memory(self, table: Table) -> None:
        if self.tags.quadratic and not vars(self).get("by"):
            require_room(table, self.maker()())
