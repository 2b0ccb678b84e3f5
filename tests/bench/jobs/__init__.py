"""Each module here is a job: a docstring, and `run(bench)`, which takes a harness.Bench."""
