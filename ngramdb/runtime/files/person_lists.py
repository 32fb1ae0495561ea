"""Find the list of persons that a TEI corpus keeps in a file of its own, as ParlaMint does.

A corpus's texts do not name that list, so it is known by its name and place. No address that a
file gives is ever followed.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ngramdb.runtime.files.locations import Location
from ngramdb.runtime.files.reading import File

_ENDING = "listPerson.xml"


def attach_person_lists(files: list[File], *, may_look_on_disk: bool) -> None:
    """Set the `person_list` of each XML file among `files` that has one.

    `X-listPerson.xml` serves the files whose names begin with X, in its folder and in the folders
    just below. It is one of the `files` or, if `may_look_on_disk`, any regular file.
    """
    texts = []
    lists: dict[Location, dict[str, File]] = defaultdict(dict)  # By their folder, and then by X.
    for file in files:
        if file.path and file.suffix in (".xml", ".tei"):
            path = file.path.absolute()
            if path.name.endswith(_ENDING):
                lists[path.parent][_prefix(path)] = file
            else:
                texts.append((file, path))
    searched = set()
    for file, path in texts:
        for folder in path.parents[:2]:
            if (
                may_look_on_disk
                and isinstance(folder, Path)
                and not file.member
                and folder not in searched
            ):
                searched.add(folder)
                for found in _lists_on_disk(folder):
                    lists[folder].setdefault(_prefix(found), File(found, found.name, file.options))
            if prefixes := [each for each in lists[folder] if path.name.startswith(each)]:
                file.person_list = lists[folder][max(prefixes, key=len)]
                break


def _prefix(path: Location) -> str:
    return path.name.removesuffix(_ENDING).rstrip("-_.")


def _lists_on_disk(folder: Path) -> Iterable[Path]:
    with suppress(OSError):
        found = folder.glob(f"*{_ENDING}")
        return [path for path in found if path.is_file() and not path.is_symlink()]
    return []
