"""Speed and memory measurements. Run each as `./run python -m benchmarks.NAME`."""
