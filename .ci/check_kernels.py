"""Check what compiled an installed ngramdb's kernels: `system`, `ziglang` or `none`."""

import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

from ngramdb.kernels import walk

compiler = sys.argv[1]
is_compiled = compiler != "none"

module = Path(walk.__file__)
assert module.is_relative_to(sys.prefix), f"{module} is not the installed one"
assert (module.suffix != ".py") == is_compiled, module

version = subprocess.check_output([sys.executable, "-m", "ngramdb", "--version"], text=True)
assert ("uncompiled" not in version) == is_compiled, version

wheel = distribution("ngramdb").read_text("WHEEL")
assert ("Tag: py3-none-any" not in wheel) == is_compiled, wheel

if is_compiled:
    for file in module.parent.iterdir():
        for path in (Path(__file__).parent.parent, sysconfig.get_path("include"), "/tmp/"):
            assert str(path).encode() not in file.read_bytes(), f"{file} names {path}"
if compiler == "ziglang":
    # A compiler signs its work, and zig's is Clang.
    assert b"clang version" in module.read_bytes() and b"GCC: (" not in module.read_bytes()
