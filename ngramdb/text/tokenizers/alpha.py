"""Runs of letters, as the textbooks take them."""

from dataclasses import dataclass

from ngramdb.text.tokenizers.tokenizer import Tokenizer


@dataclass(frozen=True)
class Alpha(Tokenizer):
    """Only words that are all letters."""

    name = "alpha"
    reads_prose = True
    pattern: str = r"""
        (?i: <unk> )
      | (?<! [\p{L}\p{N}_] \p{M}* ) \p{L} [\p{L}\p{M}]*+ (?! [\p{N}_] )
    """
