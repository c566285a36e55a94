"""The branches and pull requests that carry fixes."""
