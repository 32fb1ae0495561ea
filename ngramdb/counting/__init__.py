"""Sentences become counts, and the counts follow documents as they come and go."""
