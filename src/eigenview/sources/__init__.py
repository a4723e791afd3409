"""Sources: manifests, folders and arrays, understood as labelled views."""
