package yosegi.spark.jni

import java.io.IOException
import java.nio.file.{Files, Paths}

import scala.util.Using

import yosegi.spark.YosegiException

/** Loads the native library that the jar carries. */
private object LibraryLoader {
  private val DirectoryProperty = "yosegi.native.tmpdir"
  private val LibraryProperty = "yosegi.native.library"
  private val FileName = System.mapLibraryName("yosegi_jni")

  def load(): Unit = {
    val directory = sys.props.getOrElse(DirectoryProperty, sys.props("java.io.tmpdir"))
    try
      Using.resource(open()) { library =>
        // A JVM gives a library file to one class loader only, so each loads a copy of its own.
        val copy = Files.createTempFile(Paths.get(directory).toAbsolutePath, "yosegi", FileName)
        try {
          Using.resource(Files.newOutputStream(copy))(library.transferTo)
          System.load(copy.toString)
        } finally Files.delete(copy)
      }
    catch {
      case cause @ (_: IOException | _: UnsatisfiedLinkError) =>
        throw new YosegiException(
          s"Cannot load Yosegi's native library through $directory: $cause. If that directory is read-only or " +
            s"mounted noexec, name another in the Java system property $DirectoryProperty.",
          cause
        )
    }
  }

  private def open(): java.io.InputStream = sys.props.get(LibraryProperty) match {
    case Some(path) if Files.isReadable(Paths.get(path)) => Files.newInputStream(Paths.get(path))
    case Some(path) => throw new YosegiException(s"Cannot read $path, which the property $LibraryProperty names.")
    case None =>
      Option(getClass.getResourceAsStream(s"/native/$platform/$FileName")).getOrElse {
        throw new YosegiException(
          s"This Yosegi jar has no native library for $platform. Build the jar on that platform, or give the path " +
            s"of $FileName in the Java system property $LibraryProperty.")
      }
  }

  private def platform: String = {
    val system = sys.props("os.name").toLowerCase(java.util.Locale.ROOT).replace("mac os x", "macos")
    s"$system-${sys.props("os.arch").replace("amd64", "x86_64")}"
  }
}
