package yosegi.spark

import java.io.File
import java.net.{URL, URLClassLoader}
import java.nio.file.{Files, Paths}
import java.util.concurrent.TimeUnit
import java.util.jar.{JarEntry, JarOutputStream}

import scala.util.Using

import org.apache.spark.sql.SparkSession

/** The built jar, loaded as users load it. */
class DeploymentSuite extends SparkSuite {
  private val jar = new File("target/yosegi-spark.jar").getAbsoluteFile
  private val dependencies =
    sys.props("java.class.path").split(File.pathSeparator).filter(_.endsWith(".jar")).map(new File(_))

  /** Loads the library in a class loader that has the jar and Scala alone, and asks it for its open handles. */
  private def loadAlone(properties: (String, String)*): Any = {
    val urls: Array[URL] = (jar +: dependencies.filter(_.getName.startsWith("scala-library"))).map(_.toURI.toURL)
    val earlier = properties.map { case (key, value) => key -> sys.props.put(key, value) }
    try
      Using.resource(new URLClassLoader(urls, ClassLoader.getPlatformClassLoader)) { loader =>
        val native = loader.loadClass("yosegi.spark.jni.Native")
        native.getMethod("liveHandles").invoke(native.getMethod("library").invoke(null))
      }
    finally earlier.foreach { case (key, value) => value.fold(sys.props.remove(key))(sys.props.put(key, _)) }
  }

  test("two class loaders each get the library") {
    assert(loadAlone() == 0L && loadAlone() == 0L)
  }

  test("a library that cannot load is an error that names the setting, and that Spark does not take for corruption") {
    for (failure <- Seq(
        assertFails("yosegi.native.tmpdir", "noexec")(loadAlone("yosegi.native.tmpdir" -> newPath())),
        assertFails("-vax", "yosegi.native.library")(loadAlone("os.arch" -> "vax")),
        assertFails("yosegi.native.library")(loadAlone("yosegi.native.library" -> newPath()))
      ))
      assert(failure(1).getClass.getName == classOf[YosegiException].getName)
  }

  test("a cluster reads and writes with the jar given only by --jars") {
    val home = Files.createDirectories(Paths.get(newPath(), "jars")).getParent
    Files.createFile(home.resolve("RELEASE"))
    dependencies
      .distinctBy(_.getName)
      .foreach(jar => Files.createSymbolicLink(home.resolve(s"jars/${jar.getName}"), jar.toPath))
    val application = home.resolve("application.jar")
    Using.resource(new JarOutputStream(Files.newOutputStream(application))) { archive =>
      for (name <- Seq("ClusterJob", "ClusterJob$").map(name => s"yosegi/spark/$name.class")) {
        archive.putNextEntry(new JarEntry(name))
        Files.copy(Paths.get("target/test-classes", name), archive)
      }
    }
    val quickStart = "-XX:TieredStopAtLevel=1"
    val java = Seq(s"${sys.props("java.home")}/bin/java", quickStart, "-cp", s"$home/jars/*") ++
      org.apache.spark.launcher.JavaModuleOptions.defaultModuleOptionArray()
    val settings =
      Seq("spark.ui.enabled=false", "spark.driver.host=127.0.0.1", s"spark.executor.extraJavaOptions=$quickStart")
    val submit =
      Seq("org.apache.spark.deploy.SparkSubmit", "--master", "local-cluster[1,1,1024]", "--jars", jar.getPath) ++
        settings.flatMap(Seq("--conf", _)) ++ Seq("--class", "yosegi.spark.ClusterJob", application.toString, newPath())
    val log = home.resolve("log")
    val builder =
      new ProcessBuilder(java ++ submit: _*).directory(home.toFile).redirectErrorStream(true).redirectOutput(log.toFile)
    builder.environment().remove("CLASSPATH")
    builder.environment().put("SPARK_HOME", home.toString)
    builder.environment().put("SPARK_SCALA_VERSION", "2.13")
    val process = builder.start()
    try process.waitFor(5, TimeUnit.MINUTES)
    finally process.destroy()
    val output = Files.readString(log)
    assert(
      output.linesIterator.filter(_.startsWith("result")).toSeq == Formats.map(f => s"result $f [500,374750]"),
      output)
  }
}

object ClusterJob {
  def main(arguments: Array[String]): Unit = {
    val spark =
      SparkSession.builder().config("spark.sql.sources.parallelPartitionDiscovery.threshold", "1").getOrCreate()
    spark.range(1000).selectExpr("id", "id % 2 AS p").write.format("yosegi").partitionBy("p").save(arguments(0))
    for (format <- Seq("yosegi", "yosegi-v2")) {
      val totals = spark.read.format(format).load(arguments(0)).where("id >= 500").selectExpr("count(*)", "sum(id)")
      println(s"result $format ${totals.head()}")
    }
    spark.stop()
  }
}
