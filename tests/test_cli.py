import json
import subprocess
import sys

import pytest

from hdgram import datasets, hd


@pytest.fixture
def run(tmp_path):
    datasets.iris().write_csv(tmp_path / "iris.csv", separator=";")

    def command(line):
        return subprocess.run(
            [sys.executable, "-P", "-m", "hdgram", *line.split()],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    return command


def test_demo(run, tmp_path):
    written = run("demo").stdout.splitlines()
    assert written == [
        str(tmp_path / "hdgram-demo" / name) for name in ("subjects.html", "digits.png")
    ]
    assert (tmp_path / "hdgram-demo" / "digits.png").stat().st_size > 50_000


def test_plot_and_render_draw_what_the_chain_does(run, tmp_path):
    assert (
        run(
            "plot iris.csv --normalize unit --reduce pca --reduce mds --color species --title "
            "Irises -o f.hd.json"
        ).returncode
        == 0
    )
    assert run("render f.hd.json -o f.json").returncode == 0
    chain = (
        hd(tmp_path / "iris.csv")
        .normalize("unit")
        .reduce(["pca", "mds"])
        .color("species")
        .style("Irises")
    )
    assert json.loads((tmp_path / "f.json").read_text()) == json.loads(chain.to_json())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plot iris.csv --reduce tnse -o f.png", "Did you mean 'tsne'"),
        ("plot iris.csv --color specie -o f.png", "Did you mean 'species'"),
        ("plot none.csv -o f.png", "no file"),
        ("plot iris.csv", "--output"),
        ("plot iris.csv --colour species -o f.png", "--color"),
        ("plot iris.csv -o iris.csv", "the data file itself"),
        ("render iris.csv -o f.png", "not valid JSON"),
        ("gallery nothing", "Unknown example"),
    ],
)
def test_a_mistake_gets_one_line(run, line, message):
    done = run(line)
    assert done.returncode != 0
    assert done.stderr.count("\n") == 1
    assert message in done.stderr
