"""A reader for each client, and the one event model that they share."""
