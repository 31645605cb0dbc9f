def switch_off_downloads(monkeypatch, tmp_path):
    """Make every downloaded dataset raise DataUnavailable, here and in kernels started afterwards."""
    monkeypatch.setenv("VOOMKIT_OFFLINE", "1")
    monkeypatch.setenv("VOOMKIT_DATA", str(tmp_path))
    monkeypatch.setenv("VOOMKIT_CACHE", str(tmp_path / "cache"))
