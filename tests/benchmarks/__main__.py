import argparse
import warnings
from importlib import import_module

SUITES = ("tsne", "umap", "cells", "ordination", "steps", "charts", "pages", "scale", "sweep")

parser = argparse.ArgumentParser(
    description='Print benchmark tables. Needs pip install ".[bench]".'
)
parser.add_argument("suite", choices=SUITES)
parser.add_argument("jobs", nargs="*", help="run only the jobs whose names contain one of these")
arguments = parser.parse_args()
warnings.simplefilter("ignore")
for name, job in vars(import_module(f"tests.benchmarks.{arguments.suite}")).copy().items():
    if name.startswith("bench_") and (
        not arguments.jobs or any(part in name for part in arguments.jobs)
    ):
        job()
