"""What every algorithm and every run share. It imports nothing else of `eda`."""
