"""Run ngramdb as a real process."""

import subprocess
import sys
import time

import psutil

PROGRAM = [sys.executable, "-m", "ngramdb"]


def run(*args, **options):
    return subprocess.run([*PROGRAM, *map(str, args)], capture_output=True, text=True, **options)


def start(*args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*PROGRAM, *map(str, args)], **pipes | options)


def wait_for(stream, text):
    """Read up to the first line that holds the text."""
    assert any(text in line for line in stream), f"the process ended without printing {text!r}"


def wait_until_busy(child, cpu_seconds=0.5):
    """Return once the process has computed for that much longer, however loaded the machine is."""
    process = psutil.Process(child.pid)
    goal = process.cpu_times().user + cpu_seconds
    while process.cpu_times().user < goal:
        assert child.poll() is None, "the process ended"
        time.sleep(0.01)
