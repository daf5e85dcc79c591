package yosegi.spark

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.execution.{ExtendedMode, FormattedMode}
import org.apache.spark.sql.types.{StructType, VariantType}

/** Files from the Java library, against the values that went into them. */
class CorpusSuite extends SparkSuite {

  /** Compiling code for each of hundreds of schemas would take far longer than reading the files. */
  private val Interpreted = Seq(
    "spark.sql.caseSensitive" -> "true",
    "spark.sql.codegen.factoryMode" -> "NO_CODEGEN",
    "spark.sql.codegen.wholeStage" -> "false")

  private def check(sample: CorpusCase, data: DataFrame): Unit = {
    val (expected, actual) = (sample.expected, data.collect())
    assert(actual.length == expected.length, sample.name)
    val wrong = expected.zip(actual).find { case (values, row) => !Corpus.matches(values, row) }
    assert(wrong.isEmpty, sample.name): Unit
  }

  private def checkAll(samples: Seq[CorpusCase])(load: CorpusCase => Seq[DataFrame]): Unit = {
    val failures = samples.flatMap { sample =>
      scala.util.Try(load(sample).foreach(check(sample, _))).failed.toOption.map { failure =>
        s"${sample.name}: ${causes(failure).last.toString.take(400)}"
      }
    }
    assert(failures.isEmpty, failures.mkString("\n", "\n", "")): Unit
  }

  test("every file gives its values under the inferred schema, and with every column as a Variant") {
    // Decoding does not depend on Spark's version, so the second version takes a share of the files.
    val step = if (spark.version.startsWith("4.2.")) 1 else 4
    val samples = (Corpus.cases("core") ++ Corpus.cases("public")).grouped(step).map(_.head).toSeq
    assert(samples.nonEmpty)
    withConf(Interpreted: _*)(checkAll(samples) { sample =>
      val inferred = read(V2, sample.path)
      val variants = StructType(inferred.schema.map(_.copy(dataType = VariantType)))
      Seq(inferred, reader(V2).schema(variants).load(sample.path))
    })
  }

  test("files with legacy encodings give their values") {
    withConf(Interpreted: _*)(checkAll(Corpus.cases("legacy"))(sample => Seq(read(V1, sample.path))))
  }

  testBoth("expand, flatten and projection options give the reshaped rows") { format =>
    withConf(Interpreted: _*) {
      checkAll(Corpus.cases("expand"))(sample => Seq(reader(format).options(sample.options).load(sample.path)))
    }
  }

  testBoth("expand works as a table option") { format =>
    val path = written("SELECT 1 AS id, array(7, 8) AS a")
    withTable("expanded") {
      val expand = """{"base":{"node":"a","link_name":"v"}}"""
      sql(s"CREATE TABLE expanded USING `$format` OPTIONS (path '$path', 'spread.reader.expand.column' '$expand')")
      assertRows(sql("SELECT id, v FROM expanded"), "(1,7)", "(1,8)")
      assertRows(sql("SELECT count(*) FROM expanded"), "(2)")
    }
  }

  testBoth("encrypted files give the columns that the keys open") { format =>
    checkAll(Corpus.cases("encrypted"))(sample => Seq(reader(format).options(sample.options).load(sample.path)))
  }

  testBoth("a column without its key is an error, even where corrupt files are ignored") { format =>
    val sample = Corpus.find("encrypted", "no_keys").getOrElse(cancel("The sample is missing."))
    val data = reader(format).option("ignoreCorruptFiles", "true").schema("id LONG, pay DOUBLE").load(sample.path)
    assert(assertFails("pay")(data.collect()).last.isInstanceOf[YosegiException])
  }

  testBoth("keys appear in no plan") { format =>
    val sample = Corpus.find("encrypted", "all_keys").getOrElse(cancel("The sample is missing."))
    val key = Corpus.Json.readTree(sample.options("keystore.setting")).get(0).get("config").get("text").asText
    val data = reader(format).options(sample.options).load(sample.path).where("id > 0")
    assert(data.collect().nonEmpty)
    val execution = data.queryExecution
    val texts = Seq(ExtendedMode, FormattedMode).map(execution.explainString(_)) :+ execution.stringWithStats
    assert(!texts.exists(_.contains(key)))
    val broken = assertFails("keystore.setting")(reader(format).option("keystore.setting", s"[$key").load(sample.path))
    assert(!broken.mkString.contains(key))
  }

  testBoth("splits of a file of many blocks give each row once") { format =>
    val sample = Corpus.cases("core").maxBy(_.blocks)
    withConf("spark.sql.files.maxPartitionBytes" -> "4093") {
      val data = read(format, sample.path)
      assert(data.rdd.getNumPartitions > 1)
      assert(data.count() == sample.expected.length)
      assertSame(data, reader(V2).option("spark.yosegi.v2.split.size", Long.MaxValue).load(sample.path))
    }
  }
}
