"""`make bench`: spamnb beside its peers. It writes the figures in docs/benchmarks.md."""
