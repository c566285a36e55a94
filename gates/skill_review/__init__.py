"""skill-review: lint and the rules for edits, then two independent reviewers."""
