"""Measurements, not tests. `python -m benchmarks` compares Wipeboard with the textbook build."""
