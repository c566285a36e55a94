"""A skill's text: its frontmatter, its Markdown and its links."""
