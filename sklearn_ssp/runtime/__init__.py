"""Compilation, threads and Dask."""
