"""A script that prints the text of a PDF's pages as JSON, within a limit on memory."""

import json
import resource
import sys
from contextlib import suppress

MOST_SECONDS = 60
MOST_MEMORY = 2 * 10**9
_WHERE_A_WORD_WAS_BROKEN = dict.fromkeys(map(ord, "\x02\ufffe"))


def main(path: str) -> None:
    import pypdfium2

    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    pages = []
    for page in pypdfium2.PdfDocument(path):
        pages.append(page.get_textpage().get_text_bounded().translate(_WHERE_A_WORD_WAS_BROKEN))
        page.close()
    json.dump(pages, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
