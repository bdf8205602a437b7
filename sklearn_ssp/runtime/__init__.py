"""Compilation, threads and Dask."""

from sklearn_ssp.runtime.allocator import keep_freed_memory

keep_freed_memory()  # Here, because each process that fits or predicts imports this package.
