"""The agents under test: Claude Code, Codex, and an API model with a shell."""
