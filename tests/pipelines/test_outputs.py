"""A pipeline loses no file that it did not write, and a folder holds no mixture of runs."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import ngramdb
from ngramdb import InputError, OptionError
from ngramdb.pipelines.outputs import mirrored_outputs
from ngramdb.pipelines.reserving import reserved
from ngramdb.runtime.files.reading import File
from tests.corpora import FOXES, write


@pytest.fixture
def model(foxes):
    return foxes.model()


def shard(path, *texts):
    return write(path, "".join(json.dumps({"text": text}) + "\n" for text in texts or [path]))


def visible(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    names = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_text() for name, path in names.items() if "/." not in f"/{name}"}


def as_the_first_release_left_it(folder):
    for path in Path(folder).rglob(".*.done"):
        saved = json.loads(path.read_text())
        kept = ("key", "bytes", "cuts", "tally", "skipped")
        path.write_text(json.dumps({name: saved[name] for name in kept}))


@pytest.mark.parametrize("output", ["jan/", "jan/part-0.jsonl"])
def test_raw_data_is_replaced_only_with_overwrite(cli, output):
    cli("ingest", "c", "--text", FOXES)
    shard("jan/part-0.jsonl"), shard("feb/part-0.jsonl")
    raw, command = visible("jan"), ("filter", "c", "feb", "--keep", 1, "--output", output)
    error = cli.error(*command)
    assert "jan/part-0.jsonl" in error and "--overwrite" in error
    assert visible("jan") == raw and os.listdir("jan") == ["part-0.jsonl"]
    cli(*command, "--overwrite")
    assert visible("jan") == visible("feb")
    cli(*command)  # It is the job's own from now on.


@pytest.mark.parametrize("output", ["out/", "out/all.jsonl"])
def test_another_input_or_command_or_an_edit_is_not_written_over(model, output):
    shard("jan/a.jsonl"), shard("feb/a.jsonl"), os.mkdir("out")
    model.annotate("jan", output)
    model.annotate("jan", output, prefix="lm_")
    first = visible("out")
    with pytest.raises(OptionError, match=r"made from 'jan/a\.jsonl'"):
        model.annotate("feb", output, prefix="lm_")
    with pytest.raises(OptionError, match="annotate wrote it"):
        model.filter("jan", keep=1, output=output)
    assert visible("out") == first
    [(name, text)] = first.items()
    write(f"out/{name}", text.replace("jan", "JAN"))
    with pytest.raises(OptionError, match="has been changed"):
        model.annotate("jan", output)


def test_an_empty_file_or_a_device_is_in_nobodys_way(model):
    model.annotate(write("a.txt", "fox"), write("b.txt", ""))
    model.annotate("a.txt", os.devnull)
    assert Path("b.txt").read_text().startswith("fox\t")


def test_what_came_from_a_pipe_is_not_written_over(cli):
    cli("ingest", "c", "--text", FOXES)
    cli("annotate", "c", "-", "-o", "a.txt", input="fox")
    assert "from a pipe" in cli.error("annotate", "c", "-", "-o", "a.txt", input="owl")


def test_links_are_judged_by_where_they_lead(model):
    shard("jan/a.jsonl"), shard("feb/a.jsonl"), os.symlink("jan", "latest")
    model.annotate("latest", "out")
    os.remove("latest"), os.symlink("feb", "latest")
    with pytest.raises(OptionError, match="made from 'jan"):
        model.annotate("latest", "out")
    os.mkdir("links"), os.symlink("../jan/a.jsonl", "links/a.jsonl")
    with pytest.raises(OptionError, match="in the way"):
        model.annotate("feb", "links")
    os.makedirs("both/jan"), os.symlink("jan", "both/feb")
    with pytest.raises(InputError, match="would both become"):
        model.annotate(["jan", "feb"], "both")


def test_names_that_differ_in_case_collide_only_where_the_drive_ignores_case(model):
    shard("in/a.jsonl"), shard("other/A.jsonl")
    write("blind/.NGRAMDB-WRITING", "")  # On such a drive, the lock file answers to this name too.
    with pytest.raises(InputError, match="would both become"):
        model.annotate(["in", "other"], "blind")
    if not os.path.exists("IN"):
        assert model.annotate(["in", "other"], "out").shards == 2


@pytest.mark.parametrize("buckets", [None, 2])
def test_a_renamed_input_leaves_no_old_output(model, buckets):
    shard("in/a.jsonl"), shard("in/b.jsonl")
    model.annotate("in", "out", buckets=buckets)
    os.renames("in/a.jsonl", "in/sub/c.jsonl"), os.rename("in", "moved")
    model.annotate("moved", "out", buckets=buckets)
    assert set(visible("out")) == {"b.jsonl", "sub/c.jsonl"}


def test_the_shard_of_a_deleted_input_goes_only_for_another_recipe_with_overwrite(model, caplog):
    shard("in/a.jsonl"), shard("in/b.jsonl"), shard("out/mine.jsonl")
    model.annotate("in", "out"), model.annotate("in", "out/inner")
    model.annotate("in", "out/all.jsonl")
    before = set(visible("out"))
    os.remove("in/a.jsonl")
    model.annotate("in", "out"), model.annotate("in", "out", overwrite=True)
    assert "Kept 'out/a.jsonl', whose input 'in/a.jsonl' is gone" in caplog.text
    with pytest.raises(OptionError, match=r"(?s)which is gone.*and delete 1\."):
        model.annotate("in", "out", prefix="lm_")
    assert set(visible("out")) == before
    model.annotate("in", "out", prefix="lm_", overwrite=True)
    assert set(visible("out")) == before - {"a.jsonl"}


def test_overwrite_keeps_the_shards_of_the_same_recipe(model):
    for name in "abc":
        model.annotate(shard(f"{name}.jsonl"), "out/", overwrite=True)
    assert len(visible("out")) == 3


def test_an_input_moved_to_another_disk_is_known_by_its_content(model):
    model.annotate(shard("a.jsonl"), "out/")
    shutil.copy("a.jsonl", "b.jsonl"), os.remove("a.jsonl")
    model.annotate("b.jsonl", "out/")
    assert set(visible("out")) == {"b.jsonl"}


def test_an_edited_input_is_done_again_but_other_records_are_refused(model, caplog):
    caplog.set_level("INFO", "ngramdb")
    shard("in/a.jsonl", "a", "b", "c"), model.annotate("in", "out")
    shard("in/a.jsonl", *map(str, range(40)), "c")
    assert model.annotate("in", "out").records == 41
    assert "Replacing 1 shard whose input has changed" in caplog.text
    shard("in/a.jsonl", "x", "y", "z")
    with pytest.raises(OptionError, match=r"(?s)held other records.*replace 1 such file"):
        model.annotate("in", "out")
    assert model.annotate("in", "out", overwrite=True).records == 3


def test_a_shard_edited_to_the_same_size_is_not_finished(model):
    shard("in/a.jsonl", "fox"), model.annotate("in", "out")
    first = visible("out")
    os.utime("out/a.jsonl", (1, 1))
    assert model.annotate("in", "out").unchanged == 1
    write("out/a.jsonl", first["a.jsonl"].replace("fox", "owl"))
    with pytest.raises(OptionError, match="has been changed"):
        model.annotate("in", "out")
    model.annotate("in", "out", overwrite=True)
    assert visible("out") == first


def test_an_earlier_output_is_read_once_it_repeats_no_input(model):
    shard("in/a.jsonl"), shard("in/b.jsonl"), shard("in/c.jsonl")
    model.filter(["in/a.jsonl", "in/b.jsonl"], keep=1, output="in/both.jsonl")
    model.filter("in/c.jsonl", keep=1, output="in/d.jsonl"), shard("in/d.jsonl", "raw")
    assert model.annotate("in", "first").records == 4
    os.remove("in/a.jsonl")
    with pytest.raises(InputError, match=r"both\.jsonl' is an earlier output"):
        model.annotate("in", "second")
    os.remove("in/b.jsonl")
    assert model.annotate("in", "second").records == 4


AS_A_USER = """
import ctypes, os, sys, ngramdb
if os.geteuid() == 0:  # Give up the capabilities by which root ignores permissions.
    header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, none) == 0
    os.access = lambda path, mode: bool(os.stat(path).st_mode & mode << 6)
print(ngramdb.load("m.ngm").annotate("in", "out", prefix=sys.argv[1]).unchanged)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's permissions.")
def test_permissions_protect_shards_and_lock_nobody_out(model):
    def run(prefix):
        command = [sys.executable, "-c", AS_A_USER, prefix]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        return done.stdout + done.stderr

    shard("in/a.jsonl"), shard("in/b.jsonl"), model.export("m.ngm")
    os.chmod(write("out/.ngramdb-writing", ""), 0o444)
    assert run("old_") == "0\n"
    first = visible("out")
    os.chmod("out/b.jsonl", 0o444)
    assert "write-protected" in run("new_") and visible("out") == first
    os.chmod("out", 0o555)
    assert run("old_") == "2\n"
    os.chmod("out", 0o755)


def test_only_runs_on_the_same_shard_or_by_another_recipe_wait(caplog):
    class WaitedError(Exception):
        pass

    def give_up(record):
        raise WaitedError(record.getMessage())

    def reserve(name, recipe):
        outputs = mirrored_outputs(Path("out"), [File(Path(name), name)], "annotate", recipe, False)
        return reserved(outputs, Path("out"), overwrite=False)

    shard("a.jsonl"), shard("b.jsonl"), shard("c.jsonl")
    caplog.set_level("INFO", "ngramdb")
    caplog.handler.addFilter(give_up)
    try:
        with reserve("a.jsonl", "same"), reserve("b.jsonl", "same"):
            for rival in (reserve("b.jsonl", "same"), reserve("c.jsonl", "other")):
                with pytest.raises(WaitedError, match="Waiting for another run"), rival:
                    pass
    finally:
        caplog.handler.removeFilter(give_up)
    assert os.listdir("out") == []


def test_overwrite_deletes_no_input(model):
    shard("in/sub/a.jsonl"), model.annotate("in", "out")
    with pytest.raises(OptionError, match="would write over it"):
        model.filter("out/sub/a.jsonl", keep=1, output="out", overwrite=True)
    assert set(visible("out")) == {"sub/a.jsonl"}


def test_runs_share_a_folder_only_if_one_run_would_write_the_same(model):
    shard("a.jsonl"), shard("b.jsonl"), shard("c.jsonl")
    model.annotate("a.jsonl", "out/"), model.annotate("b.jsonl", "out/")
    for other in ({"prefix": "lm_"}, {"buckets": 2}):
        with pytest.raises(OptionError, match="would be left among"):
            model.annotate("c.jsonl", "out/", **other)
    assert model.annotate(["a.jsonl", "b.jsonl", "c.jsonl"], "out/").unchanged == 2


def test_each_member_of_an_archive_is_an_input_of_its_own(model):
    shard("in/a.jsonl"), shard("in/b.jsonl"), shutil.make_archive("in", "zip", "in")
    model.annotate("in.zip/a.jsonl", "out/"), model.annotate("in.zip/b.jsonl", "out/")
    assert set(visible("out")) == {"a.jsonl", "b.jsonl"}
    model.annotate("in.zip/a.jsonl", "one.jsonl")
    with pytest.raises(OptionError, match=r"in\.zip/a\.jsonl', which is not in this input"):
        model.annotate("in.zip/b.jsonl", "one.jsonl")


def test_a_run_that_fails_leaves_the_shards_of_one_run(model):
    shard("in/a.jsonl"), shard("in/b.jsonl"), shard("in/c.jsonl")
    model.annotate("in", "out"), os.chmod("out/c.jsonl", 0o600)
    first = visible("out")
    for skip_bad in (False, True):
        with pytest.raises(InputError):
            model.annotate("in", "out", text_column="txt", skip_bad=skip_bad)
        assert visible("out") == first
    write("in/b.jsonl", "{")
    with pytest.raises(InputError):
        model.annotate("in", "out", prefix="lm_")
    assert set(visible("out")) == {"a.jsonl"}
    assert all(name.endswith(".done") for name in os.listdir("out") if name != "a.jsonl")
    shard("in/b.jsonl")
    assert model.annotate("in", "out", prefix="lm_").unchanged == 1
    assert os.stat("out/c.jsonl").st_mode & 0o777 == 0o600 and len(os.listdir("out")) == 6


def test_runs_at_the_same_time_take_turns(model):
    model.export("m.ngm")
    for number in range(30):
        shard(f"in/{number}.jsonl"), shard(f"other/{number}.jsonl")

    def succeeds(folder):
        with suppress(OptionError):
            return ngramdb.load("m.ngm").annotate(folder, "out").shards == 30
        return False

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(succeeds, ["in", "other"])) == [False, True]
    assert len({json.loads(text)["text"][0] for text in visible("out").values()}) == 1


@pytest.mark.parametrize("is_old", [False, True])
def test_an_earlier_output_within_the_input_is_read_only_if_named(model, caplog, is_old):
    shard("in/a.jsonl"), model.filter("in", keep=1, output="in/kept")
    if is_old:
        as_the_first_release_left_it("in")
    assert model.annotate("in", "in/scored").records == 1
    assert "Passed over 'in/kept/a.jsonl'" in caplog.text
    assert model.annotate("in/kept", "again").records == 1
    assert model.annotate(["in/a.jsonl", "in/kept"], "both").records == 2


def test_a_folder_of_outputs_is_input_like_any_other(model):
    for month in ("jan", "feb"):
        model.filter(shard(f"raw/{month}.jsonl"), keep=1, output=f"kept/{month}/")
    assert model.annotate("kept", "scored").records == 2


def test_a_folder_of_the_first_release_resumes_and_is_protected(model):
    shard("jan/a.jsonl"), shard("jan/b.jsonl"), shard("feb/a.jsonl")
    model.annotate("jan", "out"), as_the_first_release_left_it("out"), os.remove("out/b.jsonl")
    with pytest.raises(OptionError, match="in the way"):
        model.annotate("feb", "out")
    assert model.annotate("jan", "out").unchanged == 1
    assert model.annotate("jan", "out", prefix="lm_").unchanged == 0


def test_a_copied_project_is_still_the_same_job(model):
    shard("project/in/a.jsonl"), model.annotate("project/in", "project/out")
    shutil.copytree("project", "copy", copy_function=shutil.copy)
    assert model.annotate("copy/in", "copy/out", prefix="lm_").records == 1


KILLED_AT_A_MOVE = """
import itertools, os, signal, sys, ngramdb
moves = itertools.count()
def hook(event, arguments):
    if event == "os.rename" and next(moves) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
ngramdb.load("m.ngm").annotate("in", "out", prefix="new_")
"""


@pytest.mark.parametrize("moves", range(5))
def test_a_run_killed_between_any_two_moves_resumes(model, moves):
    shard("in/a.jsonl"), shard("in/b.jsonl"), model.export("m.ngm")
    frozen = ngramdb.load("m.ngm")
    frozen.annotate("in", "out", prefix="old_"), frozen.annotate("in", "whole", prefix="new_")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_MOVE, str(moves)], timeout=60)
    assert killed.returncode == -signal.SIGKILL
    frozen.annotate("in", "out", prefix="new_")
    assert visible("out") == visible("whole")
    assert sorted(os.listdir("out")) == sorted(os.listdir("whole"))


@pytest.mark.parametrize("seed", range(4))
def test_after_any_history_the_folder_is_what_a_fresh_run_writes(model, seed):
    rng, frozen = random.Random(seed), model.freeze()
    shard("in/0.jsonl")
    for step in range(10):
        name, present = f"in/{rng.randrange(5)}.jsonl", sorted(Path("in").iterdir())
        if rng.random() < 0.5 and not os.path.exists(name):
            rng.choice(present).rename(name)
        else:
            shard(name, "fox " * step)
        options = rng.choice([{}, {}, {"prefix": "lm_"}, {"buckets": 2}])
        frozen.annotate("in", "out", **options), frozen.annotate("in", f"{step}", **options)
        assert visible("out") == visible(f"{step}")
