"""The explorer: a web server on this machine, and the page that it serves."""
