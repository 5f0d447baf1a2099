"""Where a table's rows are: in memory, in a scan, or on Dask. `base.Backend` is the protocol."""
