"""The widget's own script runs in Chromium, against the Python object."""

import json

import numpy as np
import pytest

from hdgram import datasets, hd
from hdgram.render.page import script_json
from tests.browser import Page
from tests.render.test_browser import brush_left

IRIS = hd(datasets.iris()).normalize()
_HOST = """<link rel="icon" href="data:,"><div id="chart"></div><script type="module">
const state = %s, listeners = {};
window.outbox = [];
window.update = (name, value) => { state[name] = value; return listeners[`change:${name}`](); };
const model = {get: (name) => state[name], on: (name, f) => { listeners[name] = f; },
  send: (m) => outbox.push(m)};
const source = URL.createObjectURL(new Blob([%s], {type: "text/javascript"}));
(await import(source)).default.render({model, el: document.querySelector("#chart")});
Object.defineProperty(window, "view", {get: () => document.querySelector("#chart > div").view});
</script>"""


@pytest.fixture
def hosted(browser, tmp_path):
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 900})

    def host(chart):
        widget, names = chart.widget(), ("_spec", "_signals", "_paints")
        state = {name: getattr(widget, name) for name in names}
        (tmp_path / "host.html").write_text(
            _HOST % (script_json(state), script_json(widget._esm)), encoding="utf-8"
        )
        page = Page(context, tmp_path / "host.html")

        def exchange():
            page.page.wait_for_function("outbox.length > 0")
            for message in json.loads(page.page.evaluate("JSON.stringify(outbox.splice(0))")):
                widget._handle_custom_msg(message, [])
            for name in names:
                if state[name] != getattr(widget, name):
                    state[name] = getattr(widget, name)
                    page.page.evaluate(
                        "([name, value]) => update(name, value)", [name, state[name]]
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
    assert page.signal("playing") is False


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
