"""How large one piece of input may be. Each keeps memory bounded on a damaged file."""

MAX_ORDER = 10
MAX_SHARED_NGRAM = 64  # The longest n-gram that is looked for in a corpus's text.
MAX_TOKEN_CHARACTERS = 100_000
# A line, or a whole document under `sentences='none'`: what must be in memory at once.
MAX_LINE_BYTES = 256 * 2**20
MAX_RECORD_BYTES = 64 * 2**20
MAX_DOCUMENT_IDS = 2**24  # In a document that is given as a tokenizer's ids.
MAX_SENTENCE_LINES = 200_000  # In a CoNLL or vertical file.
MAX_METADATA_DEPTH = 32
# The tokens and sentence ends that weighted records may stand for. Sums of counts must fit 64 bits.
MAX_WEIGHTED_TOKENS = 10**18
MAX_TOKENIZER_BYTES = 64 * 2**20

# An archive, or a document that is one, may expand to so many bytes and so many times its size.
FREE_EXPANSION_BYTES, MAX_EXPANSION = 64 * 2**20, 200
MAX_ARCHIVE_DEPTH = 3
MAX_SHEET_CELLS = 20_000_000
MAX_XML_DEPTH = 256
MAX_HTML_DEPTH = 4096  # Old pages leave many tags open.
# A workbook's shared strings and merged cells, each counted once for every cell that shows it.
MAX_SHEET_TEXT_BYTES = 256 * 2**20
# A web page is parsed whole, and each of its elements then takes about 400 bytes.
MAX_PAGE_BYTES, MAX_PAGE_ELEMENTS = 64 * 2**20, 2_000_000

# The memory that reading a PDF may take, beyond the file's own size.
MAX_PDF_MEMORY_BYTES = 512 * 2**20
# The processor time for one page; and for all pages, beyond that, for each MiB of the file.
MAX_PDF_PAGE_SECONDS, MAX_PDF_SECONDS_PER_MIB = 10, 120

# Text is read and tokenised about this many characters at a time.
BATCH_CHARACTERS = 6_500_000
RECORDS_AT_ONCE = 256

# The explorer's.
MAX_QUERY_SECONDS = 30
CONSOLE_EXTRA_BYTES = 500 * 10**6  # Beyond `memory`, for Python itself and for an answer.
MAX_ANSWER_ROWS, MAX_ANSWER_BYTES = 100_000, 64 * 2**20
MAX_REQUEST_BYTES = 16 * 2**20
MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES = 2**30, 100_000

# Those of `serve`.
MAX_SERVED_HEAD_BYTES, MAX_SERVED_BODY_BYTES = 32 * 2**10, 256 * 2**10
MAX_SERVED_ANSWER_BYTES = 4 * 2**20
MAX_CONNECTIONS = 512
MAX_CLIENT_SECONDS = 15  # To send a whole request, to take an answer, or to stay idle.
MAX_WAITING_REQUESTS, MAX_WAITING_SECONDS = 64, 5  # For a worker to be free.
MAX_WORKING_SECONDS, MAX_WORKING_BYTES = 10, 10**9  # The bytes are beyond the models' own.
