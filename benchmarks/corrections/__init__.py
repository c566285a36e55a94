"""Train and validate the offline correction detector."""
