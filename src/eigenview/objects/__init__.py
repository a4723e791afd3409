"""Rigid objects on a turntable: the presets, and ``learn``."""
