"""What `init` writes and undoes, and what `doctor` checks."""
