"""Timings beside the peers, in one run. `python -m tests.benchmarks --help` lists the suites."""
