"""Speed and error rates, each beside a peer. Run them as `python -m benchmarks.NAME`."""
