"""Benchmarks: whole processes, timed beside each other in one run."""
