package yosegi.spark

import java.io.IOException

/** A file that is damaged, or is not a Yosegi file. `ignoreCorruptFiles` skips it. */
final class CorruptFileException(message: String) extends IOException(message)

/**
 * A failure that does not show a file to be damaged: a value that does not fit the schema, a missing key, a limit, a
 * library that does not load. It is neither an `IOException` nor a `RuntimeException`, or `ignoreCorruptFiles` would
 * drop sound files.
 */
final class YosegiException(message: String, cause: Throwable = null) extends Exception(message, cause)
