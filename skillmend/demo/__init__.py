"""A whole night on a made-up repository and logs."""
