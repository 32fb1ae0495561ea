"""The stages by which the glyphs on a PDF's pages become lines, and then paragraphs."""
