"""Writing a user's file changes what it holds, and nothing else."""

import errno
import os
import stat

import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.outputs import write_whole


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "own" / "old.csv").parent.mkdir()
    path.write_text("old")
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_permissions_its_owner_and_a_link_to_it(old, mode):
    old.chmod(mode)
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
    os.utime(old, (1, 1))
    before = old.stat()
    (link := old.with_name("link")).symlink_to(old.name)
    write_whole(link, "new")
    after = old.stat()
    assert link.is_symlink() and old.read_text() == "new" and after.st_mtime > 1
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


def test_a_new_file_follows_the_umask_and_may_have_the_longest_name(old):
    write_whole(new := old.with_name("n" * 255), "new")
    assert new.stat().st_mode == old.stat().st_mode


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(UsageError, match=r"read-only.*another name"):
        write_whole(old, "new")
    assert old.read_text() == "old"


def test_a_circle_of_links_is_refused(tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    with pytest.raises(UsageError, match="cannot be written"):
        write_whole(link, "new")


def test_a_full_disk_leaves_the_old_file_and_no_draft(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space left"):
        write_whole(old, "new")
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_the_file_is_synced_before_it_is_renamed_and_its_folder_after(old, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda at: synced.append((stat.S_ISDIR(os.fstat(at).st_mode), old.read_text())))
    write_whole(old, "new")
    assert synced == [(False, "old"), (True, "new")]


def test_a_descriptor_is_added_to_and_a_pipe_stays_one(old):
    with old.open("a") as log:
        (stdout := old.with_name("stdout")).symlink_to(f"/dev/fd/{log.fileno()}")
        write_whole(stdout, ", new", replace=False)
    assert old.read_text() == "old, new"
    os.mkfifo(pipe := old.with_name("pipe"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_whole(pipe, "new", replace=False)
        assert reader.read() == "new" and pipe.is_fifo()
