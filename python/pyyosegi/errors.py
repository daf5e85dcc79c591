"""The exceptions of reading and writing. A failure of the disk or the network is an ordinary ``OSError``."""


class YosegiError(Exception):
    """The base of the exceptions below. The attributes are ``None`` where they do not apply."""

    file: str | None = None
    column: str | None = None
    offset: int | None = None


class CorruptFileError(YosegiError, ValueError):
    """The file is not Yosegi, is cut short or is damaged."""


class UnsupportedError(YosegiError, NotImplementedError):
    """The file or the data type is sound, but this version cannot handle it."""


class LimitError(YosegiError, ValueError):
    """The input is past a documented limit."""


class SchemaError(YosegiError, ValueError):
    """Files disagree on a type, a value does not fit the requested type, or a requested column does not exist."""


class MissingKeyError(YosegiError):
    """Encrypted data was asked for without its key."""


class InvalidInputError(YosegiError, ValueError):
    """An option has a bad value, or the data to write is malformed."""
