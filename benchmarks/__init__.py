"""Accuracy and speed beside the peers. Run ``python run.py benchmarks --help``."""
