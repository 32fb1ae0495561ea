"""The language in which every command searches: its syntax, its words' ids, and its matches."""
