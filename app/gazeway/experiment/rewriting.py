"""Make an experiment file's text say other values, and leave the rest as its author wrote it."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array, InlineTable, Item, Table

from gazeway.core.errors import GazewayError
from gazeway.experiment.definition import STIMULUS_KINDS
from gazeway.experiment.mistakes import Place

_LISTS = "layers", "trials", "blocks", "phases", "conditions", "questions", "pages"
_SHORT_FOR = {"layers": "path", "raster": "path", "route": "path", "trials": "stimulus"}
_LONGEST_LINE = 100

# tomlkit gives the comments above a [heading] to the table before it. While the text is edited they
# stand below their heading, marked, so that they move and go with it.
_MARK = "#\ue000"
_ABOVE = re.compile(r"(?<=\n\n)((?:#.*\n)+)(\[.*\][ \t]*(?:#.*)?\n)")
_BELOW = re.compile(rf"^(.*\n)((?:{_MARK}.*\n)+)", re.MULTILINE)
_TEXT_OR_COMMENT = re.compile(
    "|".join([r'"""(?:\\.|.)*?"{3,5}', "'''.*?'{3,5}", r'"(?:\\.|.)*?"', "'.*?'", r"(#[^\n]*)"]), re.DOTALL
)
_TOKEN = re.compile(rf"{_TEXT_OR_COMMENT.pattern}|\S|\n", re.DOTALL)


def toml_values(text: str) -> dict[str, Any]:
    """Parse TOML. tomllib is ten times as fast, but only tomlkit reads TOML 1.1 and says what is wrong."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return tomlkit.parse(text).unwrap()


def in_full(value: Any, place: Place = ()) -> Any:
    """A copy with the short forms written out: layers = "a.shp" is [{"path": "a.shp"}]."""
    is_stimulus = len(place) == 2 and place[0] in STIMULUS_KINDS
    # Below these, the keys are the user's own words.
    is_users = place[2:3] == ("aois",) or place[-2:-1] in (("factors",), ("texts",))
    key = (
        None
        if is_stimulus or is_users
        else next((part for part in reversed(place) if isinstance(part, str)), None)
    )
    if key in _LISTS and place[-1] == key and isinstance(value, str | dict):
        value = [value]
    elif isinstance(value, str) and key in _SHORT_FOR:
        value = {_SHORT_FOR[key]: value}
    elif isinstance(value, str) and is_stimulus and place[0] == "pictures":
        value = {"path": value}
    if isinstance(value, dict):
        return {name: in_full(each, (*place, name)) for name, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [in_full(each, (*place, index)) for index, each in enumerate(value)]
    # A plain float, also for one of numpy's.
    return float(value) if isinstance(value, float) else value


def rewritten(text: str, old: dict[str, Any], values: dict[str, Any]) -> str:
    """Both values are in full. The result is read back, because tomlkit cannot edit every layout."""
    tucked = _ABOVE.sub(lambda m: m[2] + re.sub("(?m)^#", _MARK, m[1]), text.removesuffix("\n") + "\n")
    for depth in (99, 4, 3, 2, 1):
        with suppress(TOMLKitError, ValueError, LookupError):
            document = tomlkit.parse(tucked)
            _update_table(document, old, values, (), depth)
            new = _BELOW.sub(lambda m: m[2].replace(_MARK, "#") + m[1], tomlkit.dumps(document))
            # Tidy only if no text in quotes changes by it.
            for candidate in (re.sub(r"\n+\n((?:#.*\n)*\[)", r"\n\n\1", new), new):
                if in_full(toml_values(candidate)) == values:
                    return candidate.strip("\n") + "\n"
    raise GazewayError("This change cannot be written into the study's file. Make it in a text editor.")


def with_comments_of(old_text: str, text: str) -> str:
    """Comments that have lost their place are put at the end."""
    lost = Counter(_comments_in(old_text)) - Counter(_comments_in(text))
    return text + "".join(f"\n# {each}\n" for each in lost.elements())


def _comments_in(text: str) -> list[str]:
    return [each.strip("# ") for each in _TEXT_OR_COMMENT.findall(text) if each]


def _updated(item: Any, old: Any, new: Any, place: Place, depth: int) -> bool:
    """Whether `item` could be changed where it stands."""
    is_plain = isinstance(item, InlineTable) and not _comments_in(item.as_string())
    if is_plain and isinstance(new, dict) and old.keys() != new.keys():
        return False  # written anew, with even spacing
    if len(place) < depth and isinstance(item, dict) and isinstance(old, dict) and isinstance(new, dict):
        _update_table(item, old, new, place, depth)
        return bool(new) or len(place) != 1
    if len(place) < depth and isinstance(item, list) and isinstance(new, list) and item and new:
        _update_list(item, old, new, place, depth)
        return True
    return False


def _update_table(table: Any, old: dict[str, Any], new: dict[str, Any], place: Place, depth: int) -> None:
    inline = isinstance(table, InlineTable)
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        at = (*place, key)
        if key not in old:
            table[key] = _item(value, at, inline=inline)
        elif old[key] == value or (not place and _renamed(table, key, old[key], value)):
            continue
        elif not _updated(table[key], old[key], value, at, depth):
            on_its_line = inline or isinstance(table[key], str | InlineTable)
            table[key] = _item(value, at, inline=on_its_line)


def _renamed(document: tomlkit.TOMLDocument, kind: str, old: Any, new: Any) -> bool:
    """Rename stimuli where they stand, since their order may be that of the trials."""
    if kind not in STIMULUS_KINDS or list(old.values()) != list(new.values()):
        return False
    names = dict(zip(old, new, strict=True))
    for table in (table for key, table in document.body if key and key.key == kind):
        for index, (key, item) in enumerate(table.value.body):
            if key and names[key.key] != key.key:
                # tomlkit cannot rename, but a key that it has parsed keeps its spacing and its dot.
                written = key.as_string()
                written = written.replace(written.strip(), tomlkit.key(names[key.key]).as_string())
                line = f"{written}.x = 0" if key.is_dotted() else f"{written}= 0"
                table.value.body[index] = tomlkit.parse(line).body[0][0], item
                if isinstance(item, Table):
                    item.invalidate_display_name()
    return True


def _update_list(items: Any, old: list[Any], new: list[Any], place: Place, depth: int) -> None:
    sources = list(_sources(old, new))
    inline = not isinstance(items, AoT)
    for index, source in enumerate(sources):
        value, at = new[index], (*place, index)
        if not (
            source is None or old[source] == value or _updated(items[source], old[source], value, at, depth)
        ):
            items[source] = _item(value, at, inline=inline, heading=not inline)
    if sources == list(range(len(old))):
        return
    comments = _comments(items)
    arranged: list[Any] = [
        _item(value, (*place, index), inline=inline, heading=not inline) if source is None else items[source]
        for index, (source, value) in enumerate(zip(sources, new, strict=True))
    ]
    if isinstance(items, AoT):
        del items[:]
        for table in arranged:
            table.trivia.indent = ""
            if not table.as_string().endswith("\n\n"):
                table.add(tomlkit.nl())
            items.append(table)
        return
    items.clear()
    if not any(comments.values()) and not _takes_lines(arranged):
        items.extend(arranged)
        return
    for source, item in zip(sources, arranged, strict=True):
        *above, beside = comments.get(source) or [None]
        for comment in above:
            items.add_line(comment=comment)
        items.add_line(item, comment=beside)
    for comment in comments.get(len(old), ()):
        items.add_line(comment=comment)
    items.add_line(indent="")


def _sources(old: list[Any], new: list[Any]) -> Iterator[int | None]:
    """For each new entry, the old one that it is: an equal one, or else one that is left over."""
    left = list(range(len(old)))
    if len(old) == len(new) and sum(a != b for a, b in zip(old, new, strict=True)) == 1:
        yield from left
        return
    equal: list[int | None] = []
    for value in new:
        equal.append(found := next((index for index in left if old[index] == value), None))
        if found is not None:
            left.remove(found)
    for found in equal:
        yield left.pop(0) if found is None and left else found


def _comments(items: Any) -> dict[int | None, list[str | None]]:
    """By entry of an array: the comments above it, then the one beside it or None."""
    if not isinstance(items, Array):
        return {}
    above: dict[int, list[str | None]] = defaultdict(list)
    beside: dict[int, str] = {}
    count, depth, awaits_entry, follows_entry = 0, 0, True, False
    for token in (match[0] for match in _TOKEN.finditer(items.as_string()[1:-1])):
        if depth == 0 and token == "\n":
            follows_entry = False
        elif depth == 0 and token == ",":
            awaits_entry = True
        elif depth == 0 and token[0] == "#" and follows_entry:
            beside[count - 1] = token.lstrip("# ")
        elif depth == 0 and token[0] == "#":
            above[count].append(token.lstrip("# "))
        else:
            count, awaits_entry, follows_entry = count + awaits_entry, False, True
            depth += (token in "[{") - (token in "]}")
    comments: dict[int | None, list[str | None]] = {
        index: [*filter(None, above[index]), beside.get(index) or None] for index in range(count)
    }
    comments[count] = above[count]
    return {index: each for index, each in comments.items() if any(each)}


def _takes_lines(items: list[Any]) -> bool:
    written = [tomlkit.item(each).as_string() for each in items]
    return sum(map(len, written)) > _LONGEST_LINE or (len(items) > 1 and isinstance(items[0], dict))


def _item(value: Any, place: Place, *, inline: bool, heading: bool = False) -> Item:
    """Written as the manual's examples are: stimuli, blocks and pages under headings, the rest inline."""
    heading |= not inline and place[0] in (*STIMULUS_KINDS, "blocks", "pages", "texts") and len(place) <= 2
    if isinstance(value, dict):
        items = {key: _item(each, (*place, key), inline=not heading) for key, each in value.items()}
        if not heading:
            pairs = ", ".join(
                f"{tomlkit.key(key).as_string()} = {each.as_string()}" for key, each in items.items()
            )
            return tomlkit.value(f"{{ {pairs} }}" if pairs else "{}")
        table = tomlkit.table(is_super_table=len(place) == 1)
        table.update(items)
        return table if len(place) == 1 else table.add(tomlkit.nl())
    if isinstance(value, list):
        entries: list[Any] = [_item(each, (*place, i), inline=not heading) for i, each in enumerate(value)]
        if heading and entries:
            return AoT(entries)
        array = tomlkit.array()
        array.extend(entries)
        return array.multiline((not inline or place[-1] == "aois") and _takes_lines(entries))
    if isinstance(value, str) and "\n" in value:
        lines = "\n".join(tomlkit.string(line).as_string()[1:-1] for line in value.split("\n"))
        return tomlkit.value(f'"""\n{lines}"""')
    item: Item = tomlkit.item(value)
    return item
