"""A result as terminal text, HTML, Markdown, LaTeX or CSV."""
