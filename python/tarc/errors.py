"""What reading raises, besides ValueError, TypeError and OSError."""


class ArchiveError(OSError):
    """The path holds no archive, or one that cannot be read at all."""


class ArchiveWarning(UserWarning):
    """The result is what there is of an archive that is unfinished, damaged or odd."""
