"""Turntable rigs: a virtual one, for the demo and the tests."""
