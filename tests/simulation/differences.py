def assert_same(got, wanted, where=""):
    """Of two dicts. A sweep runs without pytest, which would say how they differ."""
    keys = sorted(key for key in got | wanted if got.get(key) != wanted.get(key))
    shown = {key: {"got": got.get(key), "wanted": wanted.get(key)} for key in keys[:3]}
    assert got == wanted, f"{len(keys)} differ: {shown} {where}"
