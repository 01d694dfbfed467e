"""The examples in the README and in docs/."""

import re
import shlex
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]


def commands(program, pages=PAGES):
    """The words of each command line that runs it, from its name on."""
    lines = (line for block in blocks("sh", pages) for line in block.replace("\\\n", " ").splitlines())
    return [words[words.index(program) :] for line in lines if program in (words := shlex.split(line, comments=True))]
