"""Every feature timed, beside its peer where it has one. Run `python -m benchmarks --help` on a quiet machine."""
