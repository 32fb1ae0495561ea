"""Access control lists on Windows, which Python's `shutil` and `os` neither read nor copy."""

import ctypes
import sys
from pathlib import Path

_DACL_SECURITY_INFORMATION = 4  # The part of a security descriptor that says who may do what.


def copy_access_list(model: Path, path: Path) -> None:
    """Give `path` the list of `model`. Where a drive keeps no such lists, nothing changes."""
    if sys.platform == "win32":
        windows = ctypes.WinDLL("advapi32")
        part, size = _DACL_SECURITY_INFORMATION, ctypes.c_uint32()
        # Given no room, the call only says how much it needs.
        windows.GetFileSecurityW(str(model), part, None, 0, ctypes.pointer(size))
        descriptor = ctypes.create_string_buffer(size.value)
        if windows.GetFileSecurityW(str(model), part, descriptor, size.value, ctypes.pointer(size)):
            windows.SetFileSecurityW(str(path), part, descriptor)
