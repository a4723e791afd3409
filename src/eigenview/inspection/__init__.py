"""Inspection: compare each place of a part with what good parts do there."""
