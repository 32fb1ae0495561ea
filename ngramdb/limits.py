"""How large one piece of input may be. Each keeps memory bounded on a damaged file."""

MAX_ORDER = 10
MAX_TOKEN_CHARACTERS = 100_000
# A line, or a whole document under `sentences='none'`: what must be in memory at once.
MAX_LINE_BYTES = 256 * 2**20
MAX_RECORD_BYTES = 64 * 2**20
MAX_METADATA_DEPTH = 32

# Text is read and tokenised about this many characters at a time.
BATCH_CHARACTERS = 6_500_000
RECORDS_AT_ONCE = 256
