"""How a plan reads, whatever draws it: the console, a dialog, plain text or Markdown.

It makes lines of text with roles, and knows no terminal.
"""
