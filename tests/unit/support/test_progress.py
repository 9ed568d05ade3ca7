import logging

from xai_audit.support import progress


def test_only_long_work_shows_progress(monkeypatch, caplog):
    clock = iter([0, 1, 20, 21])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock, 21))
    work = progress.Progress(8, "trees")
    with caplog.at_level(logging.INFO):
        for _ in range(3):
            work.advance()
    assert caplog.messages == ["2 of 8 trees, about 60 s left"]
