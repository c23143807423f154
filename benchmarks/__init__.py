"""The measurements in docs/benchmarks.md, with a folder for each part of that page."""
