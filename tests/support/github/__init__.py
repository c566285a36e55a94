"""A strict stand-in for GitHub, on loopback, over bare git repositories. See server.py."""
