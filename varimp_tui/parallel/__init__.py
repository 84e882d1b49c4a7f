"""What gets tasks done: threads, worker processes or a Dask cluster."""
