from campaigns import files, scratch  # noqa: F401
