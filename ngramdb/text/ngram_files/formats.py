"""The formats that are exchanged."""

from pathlib import Path

from ngramdb.commands.groups import StrPath
from ngramdb.errors import OptionError
from ngramdb.runtime.files.compression import COMPRESSIONS
from ngramdb.runtime.files.paths import format_suffix, printable_path

NGM_FILE = ".ngm"
ARPA_FILE, COUNTS_FILE, PARQUET_FILE = ".arpa", ".counts", ".parquet"


def format_of(path: StrPath) -> str:
    """The kind of n-gram file that a name asks for, as its usual extension."""
    suffix = format_suffix(path)
    suffix = ARPA_FILE if suffix == ".lm" else suffix
    is_packed = Path(path).suffix.lower() in COMPRESSIONS
    if suffix not in (ARPA_FILE, COUNTS_FILE) and (
        suffix not in (PARQUET_FILE, NGM_FILE) or is_packed
    ):
        raise OptionError(
            f"cannot tell the format of '{printable_path(path)}'. End its name in .arpa, .lm or "
            ".ngm for a model, or in .counts or .parquet for counts. .gz, .bz2, .xz or .zst may "
            "follow .arpa, .lm and .counts."
        )
    return suffix
