"""What is kept and shown of a run, whether or not somebody is watching."""
