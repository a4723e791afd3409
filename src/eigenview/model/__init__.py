"""The model: what users hold, how it is put together from a domain's parts, and its file."""
