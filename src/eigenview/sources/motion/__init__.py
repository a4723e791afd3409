"""Measure a turn from how an object's points and outline move."""
