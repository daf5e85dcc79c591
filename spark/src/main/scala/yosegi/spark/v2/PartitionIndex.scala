package yosegi.spark.v2

import java.net.URLDecoder
import java.nio.charset.StandardCharsets.UTF_8

import scala.collection.mutable
import scala.util.Try

import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils.{escapePathName, DEFAULT_PARTITION_NAME}
import org.apache.spark.sql.catalyst.expressions.{Cast, EvalMode, Literal}
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.datasources.{PartitioningAwareFileIndex, PartitionPath, PartitionSpec}
import org.apache.spark.sql.types.{BooleanType, StructField, StructType}

/**
 * Partitions as V2 finds them in a recursive listing. Unlike Spark's discovery it walks through plain directories,
 * decodes names as UTF-8 and refuses every value that does not fit its type.
 *
 * Files are grouped under directories that hold only their `name=value` steps. Spark infers types from those, and
 * prunes them.
 */
private final class PartitionIndex(
    session: SparkSession,
    listing: PartitioningAwareFileIndex,
    options: Map[String, String],
    userSchema: Option[StructType])
    extends PartitioningAwareFileIndex(session, options, None) {
  private type Steps = List[(String, String)]

  private val conf = session.sessionState.conf
  private val settings = CaseInsensitiveMap(options)

  private final class Snapshot {
    val files: Seq[FileStatus] = listing.allFiles().filterNot(_.getPath.getName.startsWith("_")).sortBy(_.getPath)
    val groups: Seq[(Steps, Seq[FileStatus])] = group(files)
    val directories: Map[Path, Array[FileStatus]] =
      groups.map { case (steps, members) => directory(steps) -> members.toArray }.toMap
    lazy val spec: PartitionSpec = typed(groups)
  }

  @volatile private var snapshot = new Snapshot

  override def rootPaths: Seq[Path] = listing.rootPaths

  override def allFiles(): Seq[FileStatus] = snapshot.files

  override def partitionSpec(): PartitionSpec = snapshot.spec

  override protected def leafFiles: mutable.LinkedHashMap[Path, FileStatus] =
    snapshot.files.map(file => file.getPath -> file).to(mutable.LinkedHashMap)

  override protected def leafDirToChildrenFiles: Map[Path, Array[FileStatus]] = snapshot.directories

  override def refresh(): Unit = {
    listing.refresh()
    snapshot = new Snapshot
  }

  private def group(files: Seq[FileStatus]): Seq[(Steps, Seq[FileStatus])] = {
    val basePath = settings.get("basePath").map(new Path(_)).map(path => qualified(path))
    val paths = files.map(_.getPath).toSet
    val bases =
      basePath.fold(rootPaths.map(qualified).map(root => if (paths(root)) root.getParent else root))(Seq(_)).toSet
    val byDirectory = files.groupBy(_.getPath.getParent).toSeq.sortBy(_._1).map { case (parent, members) =>
      (if (recursiveFileLookup) Nil else stepsTo(parent, bases)) -> members
    }
    for ((expected, first) <- byDirectory.headOption; (steps, members) <- byDirectory) {
      val names = steps.map(_._1)
      val path = members.head.getPath
      require(
        names.corresponds(expected.map(_._1))(conf.resolver),
        s"Conflicting partition layouts: $path has the partition columns ${names.mkString("[", ", ", "]")}, " +
          s"but ${first.head.getPath} has ${expected.map(_._1).mkString("[", ", ", "]")}."
      )
      require(
        names.forall(name => names.count(conf.resolver(_, name)) == 1),
        s"A partition column occurs twice in $path.")
    }
    byDirectory
      .groupMap(_._1)(_._2)
      .toSeq
      .map { case (steps, parts) => steps -> parts.flatten }
      .sortBy(_._2.head.getPath)
  }

  private def qualified(path: Path): Path = path.getFileSystem(hadoopConf).makeQualified(path)

  private def stepsTo(parent: Path, bases: Set[Path]): Steps = {
    val (below, above) = List.unfold(parent)(path => Option(path).map(_ -> path.getParent)).span(!bases(_))
    require(above.nonEmpty, s"$parent is outside the basePath ${bases.mkString(", ")}.")
    below.reverse.map(_.getName.split("=", 2)).collect {
      case Array(name, value) if name.nonEmpty => PartitionIndex.decode(name) -> PartitionIndex.decode(value)
    }
  }

  private def directory(steps: Steps): Path = {
    // Spark refuses an empty value. A blank is inferred as the same type, a string.
    val names = steps.map { case (name, value) => s"${escapePathName(name)}=${escapePathName(value.padTo(1, ' '))}" }
    new Path(null, null, names.mkString("/", "/", ""))
  }

  private def typed(groups: Seq[(Steps, Seq[FileStatus])]): PartitionSpec =
    if (groups.forall(_._1.isEmpty)) PartitionSpec.emptySpec
    else {
      lazy val inferred = inferPartitioning().partitionColumns
      val columns = StructType(groups.head._1.map(_._1).zipWithIndex.map { case (name, index) =>
        val declared = userSchema.flatMap(_.find(field => conf.resolver(field.name, name)))
        declared.getOrElse(StructField(name, inferred(index).dataType)).copy(nullable = true)
      })
      val partitions = groups.map { case (steps, members) =>
        val values = steps.zip(columns).map { case ((_, text), column) => parse(text, column, members.head.getPath) }
        PartitionPath(InternalRow.fromSeq(values), directory(steps))
      }
      PartitionSpec(columns, partitions)
    }

  private def parse(text: String, column: StructField, file: Path): Any = Try[Any] {
    val zone = settings.getOrElse("timeZone", conf.sessionLocalTimeZone)
    if (text == DEFAULT_PARTITION_NAME) null
    else if (column.dataType == BooleanType) text.toBoolean
    else Cast(Literal(text), column.dataType, Some(zone), EvalMode.ANSI).eval()
  }.getOrElse {
    throw new IllegalArgumentException(
      s"The value '$text' of the partition column ${column.name} is not a ${column.dataType.sql}: $file")
  }
}

private object PartitionIndex {
  private val Escapes = "(%\\p{XDigit}{2})+".r

  /** A plus, and a percent sign that starts no escape, stay as they are. */
  private def decode(text: String): String =
    Escapes.replaceAllIn(text, run => scala.util.matching.Regex.quoteReplacement(URLDecoder.decode(run.matched, UTF_8)))
}
