"""The fleet's trial runs on a real engine."""

from benchmarks.engine.fleet import measure_fleet


def test_a_small_fleet_is_measured_and_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.engine.fleet._SETTLE_S", 0)
    monkeypatch.setattr("benchmarks.engine.fleet._STATUS_RUNS", 1)
    fleet = measure_fleet(2, seconds=0.1, data=tmp_path)
    assert 0 < fleet.further_pss_mb < fleet.first_pss_mb
