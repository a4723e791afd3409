"""Turntable rigs: capture with real devices, and a virtual rig for the demo and the tests."""
