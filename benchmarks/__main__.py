"""Time every command, beside its peers where it has any: `python -m benchmarks CORPUS`."""

from benchmarks import lint, report, scan, verbs
from benchmarks.timing import run

for benchmark in (report, lint, scan, verbs):
    run(benchmark.main)
