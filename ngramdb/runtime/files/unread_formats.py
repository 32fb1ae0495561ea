"""Formats that are text with markup, and have no reader. As prose they would count wrongly."""

_AS_XML = "To read all the text of its elements, end its name in .xml."
_AS_SUBTITLES = "Convert it to .srt or .vtt."
_AS_DOCUMENT = "Convert it to .docx, .html or plain text."
_AS_TEXT = "Export its text with the program that made it."

_FORMATS = [
    (".eaf .exb .trs", "a transcript in XML", _AS_XML),
    (".textgrid", "Praat's annotation", _AS_TEXT),
    (".mrg .psd", "a bracketed treebank", "Convert it to .conllu."),
    (".tmx .xlf .xliff", "a translation memory, in several languages", _AS_XML),
    (".po", "a catalogue of translations", _AS_TEXT),
    (".scc .smi .ttml .dfxp .lrc", "subtitles", _AS_SUBTITLES),
    (".tex .ltx", "LaTeX", _AS_DOCUMENT),
    (".bib .ris", "a bibliography", "Export it as .csv."),
    (".ipynb", "a Jupyter notebook", _AS_DOCUMENT),
    (".fodt .fb2 .nxml .rss .atom .dita", "a document in XML", _AS_XML),
    (".sgm .sgml", "SGML", "To read the text between its tags, end its name in .html."),
    (".mht .mhtml", "a web archive", "Save the page as .html."),
    (".warc .wet .wat", "a web crawl", "Extract its pages, as .jsonl or .html."),
    (".eml .mbox", "e-mail", _AS_TEXT),
]

# By extension: what follows "the file is".
UNREAD_FORMATS = {
    suffix: f"{name}, which ngramdb does not read. {advice}\n"
    "To count it as it stands, markup and all, end its name in .txt."
    for suffixes, name, advice in _FORMATS
    for suffix in suffixes.split()
}
