"""--force either replaces an archive or leaves it whole."""

import pytest

from support.merging import contents
from support.process import tarc
from support.script import Script


def archive(path):
    script = Script(path)
    script.ranks(1)[0].call(1, "main")
    return script.write()


@pytest.mark.parametrize("verb", ["merge", "run"])
def test_an_archive_with_a_file_of_the_user_in_it_stays(tmp_path, verb):
    old = archive(tmp_path / "old.tarc")
    rest = [archive(tmp_path / "new.tarc")] if verb == "merge" else ["--", "true"]
    (old / "notes.txt").write_text("the slow run")
    before = contents(old)
    assert "'notes.txt'" in tarc(verb, "--force", "-o", old, *rest, status=1).stderr
    assert contents(old) == before
