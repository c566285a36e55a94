"""Whole-process timings against peers. Run one as `python -m benchmarks.NAME CORPUS`."""
