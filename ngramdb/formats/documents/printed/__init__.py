"""The stages of reading a PDF, from its glyphs to its paragraphs."""
