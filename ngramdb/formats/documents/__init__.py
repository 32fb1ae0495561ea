"""Formats that hold one document: Word, web pages, books, XML, PDF and subtitles."""
