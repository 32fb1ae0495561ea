"""The public views, which the migrations store in the file."""

from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store.layout import START, key, unpadded
from ngramdb.store.sql import union_all
from ngramdb.store.tables import LABELS


def _ngrams_of_order(n: int) -> str:
    words = [f"{column}.word" for column in reversed(key(n))]
    joins = "\n".join(
        f"JOIN _words {column} ON {column}.corpus = g.corpus AND {column}.id = g.{column}"
        for column in key(n)
    )
    context = " || ' ' || ".join(words[:-1])
    return f"""SELECT c.name AS corpus, {n} AS n,
        {" || ' ' || ".join(words)} AS ngram,
        {context or "''"} AS context,
        {words[-2] if n > 1 else "NULL::VARCHAR"} AS previous, w0.word AS word, g.count
        FROM _counts_{n} g
        JOIN _corpora c ON c.id = g.corpus
        {joins}
        WHERE NOT retired AND g.{unpadded(n)}"""


def _spelled(ids: str, words: str) -> str:
    """Each sentence that has the column of ids, with their words as `labels`."""
    return f"""SELECT c.name AS corpus, d.name AS document, t.position,
        list(w.word ORDER BY t.place) AS labels, any_value(t.text) AS text
        FROM (
        SELECT corpus, document, position, unnest({ids}) AS id,
        generate_subscripts({ids}, 1) AS place, unnest([text]) AS text
        FROM _sentences
        WHERE {ids} IS NOT NULL
        ) t
        JOIN _corpora c ON c.id = t.corpus
        JOIN _documents d ON d.corpus = t.corpus AND d.id = t.document
        JOIN {words} w ON w.corpus = t.corpus AND w.id = t.id
        GROUP BY c.name, d.name, t.position"""


_LAYER_COLUMNS = ", ".join(f"of_{layer}.labels AS {layer}" for layer in LABELS)
_LAYER_JOINS = "\n".join(
    f"LEFT JOIN (\n{_spelled(layer, table.name)}\n) of_{layer} USING (corpus, document, position)"
    for layer, table in LABELS.items()
)

VIEWS = {
    "corpora": """SELECT name AS corpus, documents, sentences, tokens, types, max_order AS "order",
        tokenizer, lowercase, sentence_mode, language, start_token, end_token,
        closed AS closed_vocabulary, kind
        FROM _corpora""",
    "documents": """SELECT c.name AS corpus, d.name AS document, d.sentences, d.tokens,
        d.metadata::JSON AS metadata
        FROM _documents d
        JOIN _corpora c ON c.id = d.corpus""",
    "sentences": f"""SELECT corpus, document, position, s.labels AS tokens,
        coalesce(s.text, array_to_string(s.labels, ' ')) AS text,
        {_LAYER_COLUMNS}
        FROM (\n{_spelled("ids", "_words")}\n) s
        {_LAYER_JOINS}""",
    "vocabulary": f"""SELECT c.name AS corpus, w.word,
        CASE WHEN c.kind <> 'arpa' THEN coalesce(g.count, 0) END AS count
        FROM _words w
        JOIN _corpora c ON c.id = w.corpus
        LEFT JOIN _counts_1 g ON NOT retired AND g.corpus = w.corpus AND g.w0 = w.id
        WHERE w.id <> {START}""",
    "ngrams": union_all(_ngrams_of_order(n) for n in range(1, MAX_ORDER + 1)),
}
