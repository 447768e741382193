"""Opening all that a folder holds of one session: its .part files, and what was finished before them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.sessions.filenames import files_in, unfinished
from gazeway.sessions.opening import open_session
from gazeway.sessions.recovering.sources import PartSource, source_of_part, sources_of_session
from gazeway.sessions.writing.parts import PartReader, open_part

# With a number, ends the name of a finished file that a resumed session has superseded.
EARLIER = ".earlier-"


@dataclass(frozen=True)
class Gathered:
    sources: list[PartSource]  # in order, each part once
    parts: dict[Path, PartReader]
    target: Path  # free, or holding an earlier state of this same session
    has_news: bool  # the target does not hold all of it yet


@contextmanager
def gathering(path: Path, *, thorough: bool = False) -> Iterator[Gathered]:
    """Open all that a recording has left.

    If `thorough`, a finished file counts only if all its samples can be read.
    """
    with ExitStack() as stack:
        parts, recorded = {}, []
        for part in unfinished(path.parent).get(path, []):
            parts[part] = PartReader(stack.enter_context(open_part(part)))
            recorded.append(source_of_part(parts[part]))
        if not parts:
            yield Gathered(sources_of_session(stack.enter_context(open_session(path))), {}, path, False)
            return
        session_id, *others = {source.info.session_id for source in recorded}
        if others:
            raise GazewayError(
                f"{', '.join(map(str, parts))} belong to different sessions. "
                "Move them into separate folders, and recover each folder."
            )

        def finished_in(candidate: Path) -> list[PartSource]:
            with suppress(GazewayError), ExitStack() as attempt:
                sources = sources_of_session(attempt.enter_context(open_session(candidate)))
                if sources[0].info.session_id == session_id:
                    for source in sources if thorough else ():
                        source.count_rows()
                    stack.push(attempt.pop_all())
                    return sources
            return []

        # Whatever else has the session's name is left alone.
        for number in count(1):
            target = path if number == 1 else path.with_stem(f"{path.stem} ({number})")
            if (finished := finished_in(target)) or not target.exists():
                break
        if not finished:
            # A crash may have come between setting the earlier file aside and naming the new one.
            earlier = (file for file in files_in(path.parent) if file.name.startswith(target.name + EARLIER))
            finished = max(map(finished_in, earlier), key=len, default=[])
        by_id = {source.info.part_id: source for source in finished}
        news = [source for source in recorded if _holds_more(source, by_id.get(source.info.part_id))]
        by_id |= {source.info.part_id: source for source in news}
        sources = sorted(by_id.values(), key=lambda source: (source.info.number, source.info.created_unix_s))
        yield Gathered(sources, parts, target, bool(news) or not target.exists())


def _holds_more(source: PartSource, copy: PartSource | None) -> bool:
    return not copy or len(source.journal) > len(copy.journal) or source.count_rows() > copy.count_rows()
