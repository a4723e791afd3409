"""Lay one picture over another: a pyramid, a coarse sweep and a fine alignment."""
