"""Commands that ask a language model."""

from enum import StrEnum
from typing import Annotated

from ngramdb.api.frozen_model import FrozenModel
from ngramdb.cli.commands import command
from ngramdb.cli.connection import Access, Db
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.cli.options import CorpusName, Limit, Modelling, ModelName, Text
from ngramdb.cli.output import Output
from ngramdb.errors import OptionError


class Unit(StrEnum):
    sentence = "sentence"
    line = "line"
    document = "document"
    token = "token"
    word = "word"


@command(
    'prob emma glad --context "i am very"',
    'prob emma glad --context "very" --steps',
    access=Access.READ_OR_FILE,
)
def prob(
    db: Db,
    corpus: ModelName,
    word: Annotated[str, argument("WORD", "One word.")],
    *,
    context: Annotated[
        str, option("TEXT", "The words before it. Begin with <s> to start a sentence.")
    ] = "",
    steps: Annotated[bool, flag("--steps", "Show how it comes about, a level at a time.")] = False,
    modelling: Modelling,
    out: Output,
) -> None:
    """Give a word's probability after a context."""
    if modelling.is_several:
        models = modelling.models(db, corpus)
        (models.steps if steps else models.prob)(word, context)
    elif not steps:
        out.records(modelling.answering(db, corpus).explain(word, context))
    elif isinstance(db, FrozenModel):
        raise OptionError(f"--steps needs a corpus's counts, and '{corpus}' has only the results.")
    else:
        modelling.model(db, corpus).steps(word, context)


@command('next emma "i am very"', access=Access.READ_OR_FILE)
def next_(
    db: Db,
    corpus: ModelName,
    context: Annotated[str, argument("CONTEXT", "The words so far.")] = "",
    *,
    prefix: Annotated[str, option("P", "Only words that start so.")] = "",
    limit: Limit = None,
    modelling: Modelling,
    out: Output,
) -> None:
    """List the ten likeliest next words, the end marker and <unk> included."""
    model = modelling.answering(db, corpus)
    model.next(context, prefix=prefix, limit=out.limit(limit, 10))


@command('complete emma "I am very gl"', "complete emma --words 3")
def complete(
    db: Db,
    corpus: CorpusName,
    typed: Annotated[
        str | None, argument("[TYPED]", "The start of a sentence; none for a prompt.")
    ] = None,
    *,
    words: Annotated[int, option("N", "How many words each suggestion has.")] = 1,
    partial: Annotated[
        bool, flag("--partial", "Finish the last word even if it is a word already.")
    ] = False,
    limit: Limit = None,
    modelling: Modelling,
    out: Output,
) -> None:
    """Offer five ways to go on with a sentence, as a keyboard would."""
    model = modelling.model(db, corpus)
    if typed is not None:
        limit = out.limit(limit, 5)
        model.complete(typed, words=words, limit=limit, partial=partial)
        return
    from ngramdb.cli.prompt import prompt

    prompt(model, out, words, 5 if limit is None else limit, partial)


@command(
    'score emma --text "I am very glad." --per token',
    "score books candidates.txt --per line",
    access=Access.READ_OR_FILE,
)
def score(
    db: Db,
    corpus: ModelName,
    *,
    per: Annotated[
        Unit, option("UNIT", "A row is a sentence, line, document, token, or word as written.")
    ] = Unit.sentence,
    no_start: Annotated[bool, flag("--no-start", "Leave the start marker out.")] = False,
    no_end: Annotated[bool, flag("--no-end", "Leave the end marker out.")] = False,
    entropy: Annotated[
        bool, flag("--entropy", "With each token or word, the entropy of the next one.")
    ] = False,
    text: Text,
    modelling: Modelling,
    out: Output,
) -> None:
    """Score each sentence, line, document, token or word of a text."""
    scores = modelling.answering(db, corpus).score
    scores(per=per, start=not no_start, end=not no_end, entropy=entropy, **text.options())


@command(
    "perplexity books test.txt",
    "perplexity emma-train --on emma-test --smoothing katz --smoothing witten-bell",
    access=Access.READ_OR_FILE,
)
def perplexity(db: Db, corpus: ModelName, *, text: Text, modelling: Modelling, out: Output) -> None:
    """Measure how well a model predicts a text."""
    if modelling.is_several:
        modelling.models(db, corpus).perplexity(**text.options())
    else:
        out.records(modelling.answering(db, corpus).perplexity(**text.options()))


@command('generate emma --count 3 --prompt "She was" --seed 1')
def generate(
    db: Db,
    corpus: CorpusName,
    *,
    count: Annotated[int, option("N", "How many texts.")] = 1,
    prompt: Annotated[str, option("TEXT", "How each begins.")] = "",
    seed: Annotated[int | None, option("S", "The same seed gives the same text.")] = None,
    temperature: Annotated[
        float, option("T", "Below 1 favours likely words; above 1, rare ones.")
    ] = 1.0,
    top_k: Annotated[int | None, option("K", "Draw from the K likeliest words.")] = None,
    max_tokens: Annotated[int, option("N", "The most tokens to add.")] = 50,
    modelling: Modelling,
) -> None:
    """Sample text from a model."""
    sample = modelling.model(db, corpus).generate
    shape = {"seed": seed, "top_k": top_k}
    sample(count, prompt=prompt, temperature=temperature, max_tokens=max_tokens, **shape)
