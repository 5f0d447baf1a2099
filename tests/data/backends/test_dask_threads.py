import subprocess
import sys

_ON_THREADS = """import dask.dataframe as dd, numpy as np, pandas as pd
from hdgram import hd
t = pd.DataFrame({"a": np.arange(40.0) ** 1.5, "b": np.sin(np.arange(40)), "k": list("ab") * 20})
for chain in (
    lambda s: s.filter("a > 150").unpivot(),
    lambda s: s.smooth(3, by="k"),
    lambda s: s.resample(5, by="k"),
):
    print(chain(hd(dd.from_pandas(t, 4))).collect().equals(chain(hd(t)).collect()))
"""


def test_dask_without_a_cluster_does_not_deadlock_on_a_cached_property():
    printed = subprocess.check_output([sys.executable, "-c", _ON_THREADS], text=True, timeout=90)
    assert printed.split() == ["True"] * 3
