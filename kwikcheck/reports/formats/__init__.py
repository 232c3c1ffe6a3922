"""A document as a file: HTML, Markdown or LaTeX."""
