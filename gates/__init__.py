"""A gate judges a change and returns a verdict. It never edits."""
