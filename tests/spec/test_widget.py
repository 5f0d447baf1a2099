"""The widget's own script runs in Chromium, against the Python object."""

import json

import numpy as np
import pytest

from hdgram import HdgramError, datasets, hd
from hdgram.render.page import script_json
from tests.browser import Page
from tests.render.test_browser import brush_left

IRIS = hd(datasets.iris()).normalize()
_HOST = """<link rel="icon" href="data:,"><div id="chart"></div><script type="module">
const state = %s, listeners = {};
window.outbox = [];
window.update = (name, value) => { state[name] = value; return listeners[`change:${name}`](); };
const model = {get: (name) => state[name], on: (name, f) => { listeners[name] = f; },
  set() {}, save_changes() {},
  send: (m, _, buffers = []) => outbox.push([m, buffers.map((b) => [...new Uint8Array(b)])])};
const source = URL.createObjectURL(new Blob([%s], {type: "text/javascript"}));
(await import(source)).default.render({model, el: document.querySelector("#chart")});
window.chart = document.querySelector("#chart").chart;
</script>"""


@pytest.fixture
def hosted(browser, tmp_path):
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 900})

    def host(chart):
        widget, names = chart.widget(), ("_page", "_signals", "_paints", "_remark")
        state = {name: getattr(widget, name) for name in names}
        (tmp_path / "host.html").write_text(
            _HOST % (script_json(state), script_json(widget._esm)), encoding="utf-8"
        )
        page = Page(context, tmp_path / "host.html")

        def exchange(*, heard=True):
            if heard:
                page.page.wait_for_function("outbox.length > 0")
            for message, buffers in json.loads(
                page.page.evaluate("JSON.stringify(outbox.splice(0))")
            ):
                widget._handle_custom_msg(message, list(map(bytes, buffers)))
            for name in names:
                if state[name] != getattr(widget, name):
                    state[name] = getattr(widget, name)
                    page.page.evaluate(
                        "([name, value]) => update(name, JSON.parse(value))",
                        [name, json.dumps(state[name])],
                    )

        return widget, page, exchange

    yield host
    context.close()


def test_brushed_rows_come_back_and_can_be_painted_in_a_tour(hosted):
    widget, page, exchange = hosted(IRIS.tour())
    page.pause()
    page.scrub(0.3)
    covered = brush_left(page, 0, 0.5)
    exchange()
    assert widget.selection == np.flatnonzero(covered).tolist()
    assert widget.selected().height == covered.sum()
    page.page.click("text=Paint B")
    exchange()
    assert widget.painted.to_list() == ["B" if inside else None for inside in covered]
    assert page.picked(0).sum() == covered.sum()
    assert page.page.is_visible("button:text-is('Play')")


def test_dragging_an_axis_steers_the_projection(hosted):
    widget, page, exchange = hosted(IRIS.tour())
    page.pause()
    page.scrub(0)
    tip, before = page.positions(1)[0], IRIS.tour().path()[0]
    page.drag(tip, tip + np.array([-31, 31]))
    exchange()
    np.testing.assert_allclose(widget.frame[0], before[0] - 0.5, atol=0.03)
    np.testing.assert_allclose(page.positions(1)[0], tip + np.array([-31, 31]), atol=1.5)


def test_brushing_dimensions_projects_the_items_again(hosted):
    widget, page, exchange = hosted(hd(datasets.wine()).normalize().dual())
    before = page.positions(0)
    covered = brush_left(page, 1, 0.6)
    exchange()
    assert widget.dimensions == np.array(datasets.wine().columns[:13])[covered].tolist()
    assert np.abs(page.positions(0) - before).max() > 20


def test_a_selection_comes_back_with_what_sets_it_apart(hosted):
    widget, page, exchange = hosted(hd(table := datasets.wine()).color("cultivar"))
    page.page.mouse.click(*page.legend_entry("class_0"))
    exchange()
    x, chosen = table[:, :13].to_numpy(), (table["cultivar"] == "class_0").to_numpy()
    expected = (x[chosen].mean(axis=0) - x[~chosen].mean(axis=0)) / x.std(axis=0, ddof=1)
    assert widget.selection == np.flatnonzero(chosen).tolist()
    np.testing.assert_allclose(
        widget.distinctive(3)["difference"], sorted(expected, key=abs)[:-4:-1]
    )
    assert "Set apart by proline (+1.8 sd)" in page.page.inner_text(".hd-panel")
    page.page.keyboard.press("Escape")
    exchange()
    assert widget.selection == [] and widget.distinctive().is_empty()


def test_appended_rows_are_placed_by_the_fit_and_move_no_other(hosted):
    iris = datasets.iris()
    chart = hd(iris[:100]).normalize().reduce("tsne").color("species")
    widget, page, exchange = hosted(chart)
    page.page.click("button:text-is('+')")
    before = page.rows()
    for rows in (iris[100:120], iris[120:].to_pandas()):
        widget.append(rows)
        exchange(heard=False)
    np.testing.assert_allclose(page.rows()[:100], before, atol=1)
    page.page.mouse.click(*page.legend_entry("virginica"))
    exchange()
    placed = chart.fit().transform(iris[100:]).to_numpy()
    np.testing.assert_allclose(widget.selected()["dim1", "dim2"].to_numpy(), placed)


def test_rows_that_do_not_fit_are_refused_and_change_nothing():
    widget = hd(x := np.random.default_rng(0).normal(size=(30, 5))).widget()
    widget.append(x[0])
    for rows in (x[:2, :4], {"a": [1.0]}):
        with pytest.raises(HdgramError, match="same columns"):
            widget.append(rows)
    widget.append(x[1:3])
    widget.selection = [30, 31, 32]
    np.testing.assert_allclose(widget.selected().to_numpy(), x[:3])
