from campaigns import scratch  # noqa: F401
