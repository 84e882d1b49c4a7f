from varimp_tui.cli import counter


def test_a_log_gets_a_line_for_each_quarter_of_long_work_and_none_for_short(monkeypatch, capsys):
    def said():
        with counter.counting("Explained") as count:
            for done in range(100, 2001, 100):
                count(done, 2000)
        return capsys.readouterr().err.splitlines()

    assert said() == []
    monkeypatch.setattr(counter, "_QUIET_SECONDS", 0)
    assert said() == [f"Explained {done:,} of 2,000 rows" for done in (100, 500, 1000, 1500)]
