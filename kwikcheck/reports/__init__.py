"""A result as HTML, Markdown, LaTeX or terminal text."""
