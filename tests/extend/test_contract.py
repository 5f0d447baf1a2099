"""The contract, over every step and method in the registry."""

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import Birch
from sklearn.ensemble import IsolationForest
from sklearn.impute import KNNImputer
from sklearn.preprocessing import MaxAbsScaler
from sklearn.random_projection import GaussianRandomProjection

from hdgram import HdgramError, hd
from hdgram.data.backends.local import Scan
from hdgram.engine.method_step import MethodStep
from hdgram.engine.results import first_run
from hdgram.extend import Step, StreamingMethod
from hdgram.extend.checks import CHECKS, example, small_batches
from hdgram.methods.sentences import MODEL
from hdgram.records.registry import lookup, registered

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")  # users' estimators may speak


def each(verb, **options):
    names = lookup(verb).options["method"].kind.names
    return [(verb, {"method": name, **options}) for name in names]


FAMILIES = [verb for verb, record in registered().items() if issubclass(record, MethodStep)]
METHODS = [(verb, name, kind) for verb in FAMILIES for name, kind in registered(verb).items()]
CASES = [
    *(
        (verb, {"method": name, **({"by": "subject"} if kind.tags.along_time else {})})
        for verb, name, kind in METHODS
    ),
    *(
        (verb, {"method": name, "metric": "manhattan"})
        for verb, name, kind in METHODS
        if "metric" in kind.options
    ),
    *((verb, {"by": "subject"}) for verb in FAMILIES if "by" in lookup(verb).options),
    *each("align", by="subject"),
    *each("vectorize", column="note"),
    *each("factors", groups=2),
    ("impute", {"method": KNNImputer()}),
    ("normalize", {"method": MaxAbsScaler()}),
    ("reduce", {"method": GaussianRandomProjection(2)}),
    ("cluster", {"method": Birch()}),
    ("outliers", {"method": IsolationForest(n_estimators=10)}),
    ("normalize", {"method": "none"}),
    ("normalize", {"over": "rows"}),
    ("reduce", {"method": "mds", "ordinal": True}),
    ("reduce", {"method": "pursuit", "index": "pda", "target": "subject"}),
    ("predict", {"model": "tree", "target": "subject"}),
    ("predict", {"model": "logistic", "target": "subject", "probabilities": True}),
    ("neighbors", {"k": 3}),
    ("select", {"top": 3}),
    ("select", {"top": 3, "rank": "dispersion"}),
    ("markers", {"by": "subject"}),
    ("test", {"by": "subject", "permutations": 19}),
    ("onehot", {}),
    ("with_columns", {"late": "time > 3"}),
    ("smooth", {"window": 3, "by": "subject"}),
    ("shift", {"n": 1, "by": "subject"}),
    ("delay", {"lags": 1, "by": "subject"}),
    ("filter", {"expr": "time > 0"}),
    ("sample", {"n": 20}),
    ("aggregate", {"by": "subject"}),
    ("resample", {"n": 7, "by": "subject"}),
    ("unpivot", {}),
    ("dimensions", {}),
    ("simplex", {}),
]
#: What has no answer, and must be refused in these words.
REFUSALS = {
    ("markers", None, "new_rows"): "new rows",
    ("factors", "cfa", "shapes"): "more rows than its 150 features",
}


def case_name(value):
    return value if isinstance(value, str) else "-".join(map(str, value.values()))


def test_every_step_has_a_case():
    steps = {verb for verb, record in registered().items() if issubclass(record, Step)}
    assert {verb for verb, _ in CASES} == steps


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(("verb", "options"), CASES, ids=case_name)
def test_the_contract_holds(verb, options, check, monkeypatch):
    monkeypatch.setenv("HDGRAM_MODELS", MODEL)

    def step(spec):
        spec = spec.impute().normalize("sum", over="rows") if verb == "simplex" else spec
        return getattr(spec, verb)(**options)

    if refusal := REFUSALS.get((verb, options.get("method"), check)):
        with pytest.raises(HdgramError, match=refusal):
            CHECKS[check](step)
    else:
        CHECKS[check](step)


def tagged(test):
    return pytest.mark.parametrize(("verb", "name"), [m[:2] for m in METHODS if test(m[2])])


@tagged(lambda kind: issubclass(kind, StreamingMethod))
def test_a_streaming_method_never_holds_the_scan(verb, name, monkeypatch, tmp_path):
    heights, batches = [], Scan.batches
    monkeypatch.setattr(
        Scan, "batches", lambda s: (heights.append(len(b)) or b for b in batches(s))
    )
    spec = getattr(hd(example(gaps=True).lazy()), verb)(name)
    with small_batches():
        assert len(pl.read_parquet(spec.sink(tmp_path / "out.parquet"))) == 60
        assert not first_run(spec._plan).table.rows.in_memory
    assert max(heights) < 30


@tagged(lambda kind: kind.tags.gaps and kind.verb != "impute")
def test_a_method_that_takes_gaps_is_given_them(verb, name):
    run = first_run(getattr(hd(example(gaps=True)), verb)(name)._plan)
    assert "impute" not in [stage.step.verb for stage in run.stages]


@tagged(lambda kind: kind.verb == "impute")
def test_an_imputer_changes_only_gaps(verb, name):
    before = hd(example(gaps=True)).to_numpy()
    after = hd(example(gaps=True)).impute(name, by="subject").to_numpy()
    assert np.isnan(before).any() and np.isfinite(after).all()
    assert ((after == before) | np.isnan(before)).all()


@tagged(lambda kind: kind.tags.nested)
def test_the_dimensions_of_a_nested_method_do_not_depend_on_their_number(verb, name):
    two, three = (hd(example()).reduce(name, dims).to_numpy() for dims in (2, 3))
    np.testing.assert_allclose(np.abs(two), np.abs(three[:, :2]), atol=1e-5 * np.abs(two).max())


@tagged(lambda kind: kind.tags.linear)
def test_a_linear_method_has_loadings(verb, name):
    assert hd(example()).reduce(name).fit().loadings.shape == (6, 3)


@tagged(lambda kind: kind.tags.columnwise)
def test_a_columnwise_method_treats_each_column_alone(verb, name):
    whole = hd(example(gaps=True)).normalize(name).to_numpy()
    alone = hd(example(gaps=True), features="x2").normalize(name).to_numpy()
    np.testing.assert_allclose(whole[:, 1:2], alone)
