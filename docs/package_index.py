"""The README as a package index must have it. An index has no files beside it, so every link must be absolute."""

import re
from collections.abc import Mapping

RELATIVE_LINK = re.compile(r"(!?)\[([^\]]*)\]\((?!\w+:|#)([^)]+)\)")


def description(readme: str, environment: Mapping[str, str]) -> str:
    """Links lead to the commit that GitHub's workflow builds. Elsewhere, they become text that names their file."""
    server, repository, commit = (environment.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "SHA"))

    def rewritten(link: re.Match[str]) -> str:
        mark, text, path = link.groups()
        if server and repository and commit:
            return f"{mark}[{text}]({server}/{repository}/{'raw' if mark else 'blob'}/{commit}/{path})"
        return f"{text}." if mark else f"{text} (`{path.partition('#')[0]}`)"

    return RELATIVE_LINK.sub(rewritten, readme)
