"""A finished file has the rights of its place, not those of the folder that it was drafted in."""

import ctypes
import os
import sys
from pathlib import Path

import pytest

from ngramdb.runtime.files.atomic import replacing
from tests.corpora import write


class Windows:
    """Stands in for advapi32. A file has the list of the folder that it was made in until it is
    given another, and every folder from `mkdtemp` is private."""

    def __init__(self):
        self.given = {}

    def GetFileSecurityW(self, path, part, descriptor, room, needed):
        inherited = b"owner" if "scratch" in Path(path).parent.name else b"team"
        rights = self.given.get(os.stat(path).st_ino, inherited)
        needed.contents.value = len(rights)
        if room >= len(rights):
            descriptor.raw = rights
        return room >= len(rights)

    def SetFileSecurityW(self, path, part, descriptor):
        self.given[os.stat(path).st_ino] = descriptor.raw
        return True

    def rights_of_moved(self, path):
        return self.given.get(os.stat(path).st_ino, b"owner")


@pytest.fixture
def windows(monkeypatch):
    simulated = Windows()
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: simulated, raising=False)
    return simulated


def test_on_windows_a_new_file_gets_its_folders_rights_once_it_is_finished(windows):
    with replacing("a.txt") as file:
        assert windows.rights_of_moved(file.name) == b"owner"
    assert windows.rights_of_moved("a.txt") == b"team" and os.listdir() == ["a.txt"]


def test_on_windows_a_replaced_file_keeps_its_rights(windows):
    windows.given[os.stat(write("a.txt", "old")).st_ino] = b"owner and auditor"
    with replacing("a.txt") as file:
        file.write(b"new")
    assert windows.rights_of_moved("a.txt") == b"owner and auditor"


def test_a_draft_is_private_and_the_finished_file_is_like_any_new_one():
    with replacing("a.txt") as file:
        assert Path(file.name).parent.stat().st_mode & 0o077 == 0
    assert os.stat("a.txt").st_mode == os.stat(write("b.txt", "")).st_mode
