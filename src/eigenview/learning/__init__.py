"""From labelled views to the record, and from the record to spaces, manifolds and thresholds."""
