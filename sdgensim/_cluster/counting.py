"""The client's side of the survey."""

from __future__ import annotations

from collections.abc import Sequence

from .._text.corpus import empty_corpus_error
from .._text.counting import counting_bar
from . import tasks
from .crew import Crew
from .files import File, find
from .survey import Counting, Survey, joined, tasks_for, without_rare_words

JOINED_AT_ONCE = 4


def files_of(crew: Crew, names: Sequence[str]) -> list[File]:
    """As every worker finds them."""

    def ask() -> list[list[File]]:
        crew.keep_up()
        return crew.on_each(find, list(names))

    first, *others = crew.persist(ask)
    for other in others:
        if differing := set(first) ^ set(other):
            raise OSError(
                f"the workers do not all see the same {min(file.url for file in differing)}; put the corpus on "
                "storage that they share"
            )
    return first


def survey_of(
    crew: Crew, files: list[File], counting: Counting | None, show_bar: bool
) -> tuple[Survey, dict[str, int]]:
    """With the words that are frequent enough, if they are to be counted."""

    def run() -> tuple[Survey, dict[str, int]]:
        crew.keep_up()
        work = tasks_for(files, len(crew.members), sum(crew.members.values()), counting)
        parts = [crew.submit(tasks.survey, crew.name, task) for task in work]
        sizes = [crew.submit(tasks.tokens_in, part, priority=1) for part in parts]
        while len(parts) > 1:  # joining comes first, since it frees memory
            groups = [parts[start : start + JOINED_AT_ONCE] for start in range(0, len(parts), JOINED_AT_ONCE)]
            parts = [crew.submit(joined, counting, *group, priority=1) for group in groups]
            del groups
        whole = crew.submit(without_rare_words, counting, parts.pop())
        bar = counting_bar(show_bar)
        if bar is not None:
            with bar:
                for size in sizes:
                    bar.update(crew.results([size])[0])
        [findings] = crew.results([whole])
        return Survey(files, findings.pieces, findings.n_sentences), findings.words

    survey, words = crew.persist(run)
    if not survey.n_tokens:
        raise empty_corpus_error()
    return survey, words
