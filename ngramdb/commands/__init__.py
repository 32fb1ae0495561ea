"""Every command and every option, each declared once.

Python's signatures and docstrings, the command line, the HTTP API and the command reference all
come from these classes. They import nothing heavy, so that `ngramdb --help` is quick.
"""

from ngramdb.commands import counting, keeping, modelling, pipelines
from ngramdb.commands.declaring import COMMANDS

__all__ = ["COMMANDS", "counting", "keeping", "modelling", "pipelines"]
