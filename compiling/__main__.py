"""`python -m compiling [MODE]`: compile the changed kernels into the folder that they load from."""

import argparse
import sys
from pathlib import Path

from compiling.compilers import BuildError
from compiling.kernels import MODES, NoCompilerError, build
from ngramdb.runtime.compiled_kernels import DEFAULT_FOLDER, chosen_folder


def main() -> None:
    """Build in the mode that `sys.argv` names. A kernel that does not compile ends the process."""
    parser = argparse.ArgumentParser(prog="python -m compiling", description=__doc__)
    parser.add_argument("mode", nargs="?", choices=MODES, default="fast")
    mode = parser.parse_args().mode
    folder = chosen_folder()
    if mode != "fast" and folder in (None, DEFAULT_FOLDER):
        parser.error(f"set NGRAMDB_KERNELS to a folder for the {mode} build")
    if folder is None:
        return
    try:
        build(Path(folder), MODES[mode])
    except NoCompilerError as error:
        if folder != DEFAULT_FOLDER:
            sys.exit(str(error))
        print(f"{error} The kernels were not compiled.", file=sys.stderr)
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
