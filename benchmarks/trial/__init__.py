"""The quality trial: `python -m benchmarks.trial --help`."""
