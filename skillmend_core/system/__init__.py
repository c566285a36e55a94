"""Git, files and processes."""
