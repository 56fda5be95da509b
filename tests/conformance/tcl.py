"""Splits a Tcl list into its words, which is all the Tcl that DejaGnu's directives need."""

import re

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_PLAIN_WORD = re.compile(r'"((?:\\.|[^"\\])*)"|((?:\\.|[^\s\\])+)', re.DOTALL)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def words(text: str) -> list[str]:
    """The words of a list. Braces keep their content as it is; elsewhere backslashes escape."""
    found = []
    while text := text.lstrip():
        if text[0] == "{":
            word, text = braced(text)
        elif match := _PLAIN_WORD.match(text):
            escaped = match[1] if match[1] is not None else match[2]
            word = re.sub(r"\\(.)", _unescape, escaped)
            text = text[match.end() :]
        else:
            raise ValueError(f"not a Tcl list: {text!r}")
        found.append(word)
    return found


def braced(text: str) -> tuple[str, str]:
    """What the brace that opens `text` encloses, and what follows its partner."""
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[1 : brace.start()], text[brace.end() :]
    raise ValueError(f"unmatched brace in {text!r}")


def _unescape(escape: re.Match[str]) -> str:
    character: str = escape[1]
    return _ESCAPES.get(character, character)
