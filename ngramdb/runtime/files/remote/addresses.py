"""Tell a URL from a local path, and part what may be shown of it from what may be secret."""

import re
from urllib.parse import SplitResult, urlsplit

from ngramdb.errors import InputError

WEB_SCHEMES = ("http", "https")
# Each spelling of a scheme that names a bucket, with the usual one.
_BUCKET_SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs", "hf": "hf"}

# One letter would be a drive of Windows. `pathlib` leaves only one of the two slashes.
_URL = re.compile(r"(?i)([a-z][a-z0-9+]+)://|(https?|s3a?|gc?s|hf):[/\\]")
# The parameters with which Amazon, Google and Azure sign a URL. They do not choose the file.
_SIGNING = re.compile(
    r"(?i)(x-amz-[\w-]+|x-goog-[\w-]+|awsaccesskeyid|googleaccessid|key-pair-id|policy|expires"
    r"|signature)="
)
_AZURE_SIGNING = re.compile(r"(sig|se|st|sp|spr|sr|sv|si|sip|ss|srt|sk\w+)=")
_HASH_ROUNDS = 10_000


def scheme_of(text: str) -> str | None:
    """The scheme of a URL in lower case, or None if the `text` is a local path."""
    found = _URL.match(text)
    return (found[1] or found[2]).lower() if found else None


def public_url(text: str) -> str:
    """The URL by which a file is shown and remembered. It has no password and no query.

    A URL that ngramdb cannot use is refused, in words that repeat none of it.
    """
    scheme, rest = scheme_of(text), text.partition("://")[2]
    if scheme not in (*WEB_SCHEMES, *_BUCKET_SCHEMES):
        raise InputError(
            f"ngramdb has no way to {scheme}:// addresses. Give a local path, or one that begins "
            "with s3://, gs://, hf:// or https://."
        )
    if not text.lower().startswith(f"{scheme}://"):
        raise InputError(f"a URL begins with {scheme}://. In Python, give it as text, not a Path.")
    if scheme in WEB_SCHEMES:
        return _public_web_url(text)
    bucket = rest.partition("/")[0]
    if ":" in bucket or "@" in bucket or re.search(r"\?[^/]*=", rest):
        raise InputError(
            f"a {scheme}:// address takes no credentials and no query. Put credentials in the "
            "environment, or in the service's own configuration file."
        )
    if not re.fullmatch(r"[\w.-]+", bucket):
        raise InputError(f"a {scheme}:// address needs a bucket's name, with no wildcard in it.")
    return f"{_BUCKET_SCHEMES[scheme]}://{rest.rstrip('/')}"


def without_secrets(text: str) -> str:
    """A local path as it is, or what may be shown of a URL."""
    if (scheme := scheme_of(text)) is None:
        return text
    try:
        return public_url(text)
    except InputError:
        return f"{scheme}://…"


def _public_web_url(text: str) -> str:
    if (parts := _parts(text)) is None:
        raise InputError(
            "a URL has no host, or a port that is no number. In a password, write / as %2F, "
            "? as %3F and # as %23."
        )
    host = parts.netloc.rpartition("@")[2].lower()
    folder, _, name = parts.path.rstrip("/").rpartition("/")
    parameters = [each for each in parts.query.split("&") if each and not _SIGNING.match(each)]
    if any(each.startswith("sig=") for each in parameters):
        parameters = [each for each in parameters if not _AZURE_SIGNING.match(each)]
    if parameters:
        import hashlib  # It is slow to load, and every command loads this module.

        # They may choose the file, as in ?id=7, or be a secret. So a slow hash stands for them.
        # It goes before the name, whose end tells the format.
        query, salt = "&".join(parameters).encode(errors="replace"), host.encode(errors="replace")
        folder += f"/(query-{hashlib.pbkdf2_hmac('sha256', query, salt, _HASH_ROUNDS, 8).hex()})"
    return f"{parts.scheme}://{host}{folder}/{name}".rstrip("/")


def _parts(url: str) -> SplitResult | None:
    """The parts of a well-formed URL. Python's error for another would quote it."""
    try:
        parts = urlsplit(url)
        return parts if parts.hostname and parts.port != 0 else None
    except ValueError:
        return None
