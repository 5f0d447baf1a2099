"""An option or a mark that cannot apply is an error."""

import pytest

from hdgram import HdgramError, datasets, hd
from tests.drawn import Drawn

IRIS = hd(datasets.iris()).color("species")


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: IRIS.hull().parallel(), r"hull\(\)"),
        (lambda: IRIS.ellipse().scree(), r"ellipse\(\)"),
        (lambda: IRIS.shape("species").correlations(), r"shape\(\)"),
        (lambda: IRIS.style(zoom=4), "zoom="),
        (lambda: IRIS.style(azimuth=10), "azimuth="),
        (lambda: IRIS.style(columns=2), "columns="),
        (lambda: IRIS.reduce(dims=3).style(x_limits=(0, 1)), "x_limits="),
        (lambda: (IRIS | hd(datasets.wine())).brush(), "different tables"),
        (lambda: IRIS.scree().brush(), r"brush\(\)"),
        (lambda: IRIS.trend("linear", span=0.2), "span="),
        (lambda: IRIS.density("histogram", bandwidth=2), "bandwidth="),
        (lambda: IRIS.reduce("kernel_pca", kernel="linear", gamma=2), "gamma="),
        (lambda: IRIS.tour("guided", index="holes", target="species"), "target="),
        (lambda: IRIS.sample(1).density(), r"density\(\)"),
    ],
)
def test_it_is_refused_by_name(make, named):
    with pytest.raises(HdgramError, match=named):
        make().to_json()


def test_a_mark_that_one_branch_draws_is_no_error():
    outlined = IRIS.hull()
    assert Drawn(outlined | outlined.parallel()).count("line") >= 150 + 3


def test_a_composition_hands_its_width_to_its_parts():
    wide, narrow = ((IRIS | IRIS.scree()).style(width=w).to_json() for w in (600, 200))
    assert '"width":600' in wide.replace(" ", "") and '"width":600' not in narrow.replace(" ", "")


@pytest.mark.parametrize(("name", "options"), [("c.svg", {"fps": 10}), ("c.html", {"scale": 3})])
def test_saving_refuses_what_the_format_cannot_use(tmp_path, name, options):
    with pytest.raises(HdgramError, match=f"{next(iter(options))}="):
        IRIS.save(tmp_path / name, **options)


def test_edges_use_encoded_categories_where_the_input_had_no_features():
    chart = hd({"a": list("ppqq"), "b": list("xyxy")}).reduce().edges()
    assert Drawn(chart).count("rule") == 4
