"""How a corpus, a model or a result shows in a notebook."""

import html
from collections.abc import Mapping


def html_table(title: str, facts: Mapping[str, object]) -> str:
    """An object's facts as a table of names and values."""
    rows = "".join(
        f"<tr><th>{html.escape(name)}</th><td>{html.escape(_shown(value))}</td></tr>"
        for name, value in facts.items()
    )
    caption = f"<caption><b>{html.escape(title)}</b></caption>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{rows}</table>'


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if type(value) is int else str(value)
