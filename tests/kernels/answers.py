"""What frozen models answer by each way of asking. As a script: TEXTS_AS_JSON MODEL..."""

import json
import sys

import ngramdb


def answers(frozen, texts):
    tokens, steps = frozen.score(text=texts, per="token"), []
    for _, sentence in tokens.groupby("sentence_id"):
        state = frozen.start()
        for token in sentence.token:
            log10, state = frozen.step(state, token)
            steps.append(log10)
    following = frozen.next(list(tokens.token[:2]) * 5, limit=0).sort_values("word")
    return {
        "tokens": list(tokens.log10),
        "matched": tokens.matched.tolist(),
        "steps": steps,
        "sentences": [frozen.log10(text) for text in texts],
        "many": list(frozen.log10_many(texts)),
        "following": list(following.probability),
    }


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    print(json.dumps([answers(ngramdb.load(path), given) for path in sys.argv[2:]]))
