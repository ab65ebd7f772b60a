from support.faults import scratch  # noqa: F401
