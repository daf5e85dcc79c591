package yosegi.spark

import java.io.{File, IOException}
import java.nio.file.{Files, Paths}

import scala.util.{Random, Try}

/** Missing, foreign and damaged files, and writes that cannot finish. */
class FailureSuite extends SparkSuite {
  private lazy val data = spark.range(6000).selectExpr("id", "array(string(id * 7919)) AS list")
  private lazy val sound = bytesOf(write(data, SmallBlocks))
  private val DamageRounds = sys.env.get("YOSEGI_DAMAGE_ROUNDS").fold(40)(_.toInt)
  private val Text = "This is not a Yosegi file, though it is long enough for one.".getBytes

  testBoth("a path that does not exist is an error, whatever the options") { format =>
    for (ignore <- Seq("false", "true"))
      assertFails("PATH_NOT_FOUND")(reader(format).option("ignoreMissingFiles", ignore).load(newPath()))
  }

  testBoth("a foreign file is an error that names it, and is skipped on request") { format =>
    val (corrupt, good) = (fileWith(Text, "corrupt.yosegi"), fileWith(sound))
    assert(assertFails("corrupt.yosegi")(read(format, corrupt)).last.isInstanceOf[CorruptFileException])
    assertFails("corrupt.yosegi")(reader(format).schema("id LONG").load(corrupt).count())
    withConf("spark.sql.files.ignoreCorruptFiles" -> "true") {
      assertFails("no data file")(read(format, corrupt))
      assertSame(reader(format).load(corrupt, good), data)
      assert(reader(format).load(corrupt, good).count() == 6000)
    }
  }

  testBoth("a file deleted after listing is an error, and is skipped on request") { format =>
    val (kept, gone) = (fileWith(sound), fileWith(sound, "gone.yosegi"))
    val Seq(strict, lenient) =
      Seq("false", "true").map(reader(format).option("ignoreMissingFiles", _).load(kept, gone)): @unchecked
    Files.delete(Paths.get(gone))
    assertFails("gone.yosegi")(strict.collect())
    assertSame(lenient, data)
  }

  testBoth("a file cut anywhere is an error that names it") { format =>
    for (length <- Seq(2, 9, 60, 5000, 32768, sound.length - 1)) {
      val cut = reader(format).schema(data.schema).load(fileWith(sound.take(length), "cut.yosegi"))
      assertFails("cut.yosegi")(cut.collect())
      assertFails("cut.yosegi")(cut.count())
    }
  }

  test("a flipped byte in our file gives an error or the right rows") {
    val (random, expected) = (new Random(3), rows(data))
    val outcomes = Seq.tabulate(DamageRounds) { round =>
      val at = random.nextInt(if (round % 2 == 0) 600 else sound.length)
      val path = fileWith(sound.updated(at, (sound(at) ^ (1 << random.nextInt(8))).toByte), "flipped.yosegi")
      Try(rows(read(Formats(round / 2 % 2), path)))
    }
    assert(outcomes.flatMap(_.toOption).forall(_ == expected))
    val errors = outcomes.flatMap(_.failed.toOption).map(causes(_).last.getMessage)
    assert(errors.length > 10 && errors.forall(_.contains("flipped.yosegi")))
  }

  test("damage to Java's files never comes out as an internal error") {
    val random = new Random(4)
    val samples = Corpus.cases("core").map(sample => new File(sample.path)).filter(_.length < 20000)
    val errors = Seq.fill(DamageRounds)(samples(random.nextInt(samples.length))).flatMap { file =>
      val bytes = Files.readAllBytes(file.toPath)
      val at = random.nextInt(bytes.length)
      val damaged = if (random.nextInt(5) == 0) bytes.take(at) else bytes.updated(at, random.nextInt().toByte)
      Try(read(V2, fileWith(damaged)).queryExecution.toRdd.count()).failed.toOption.map(causes(_).last)
    }
    assert(
      errors.nonEmpty && !errors.exists(error => error.isInstanceOf[Error] || s"$error".contains("internal error")))
  }

  test("a full disk fails the write with its cause, and leaves the earlier files") {
    val path = write(data)
    val failure = MockFileSystem.withFreeSpace(40000) {
      assertFails("No space left")(data.write.format(V1).options(SmallBlocks).mode("append").save(s"mock://$path"))
    }
    assert(failure.last.getClass == classOf[IOException])
    assertSame(read(V1, path), data)
  }

  test("values nested to the limit are read and written, and deeper ones are refused") {
    def nested(depth: Int) = sql(s"SELECT parse_json('${"[" * depth}1${"]" * depth}') AS v")
    assertSame(read(V2, write(nested(120))), nested(120))
    assertFails("limit")(write(nested(900)))
  }

  test("cleanup tries every step, and throws the first failure with the later ones") {
    var closed = false
    def failing(message: String): AutoCloseable = () => throw new IOException(message)
    val failure = intercept[IOException](Cleanup.closeAll(failing("first"), failing("second"), () => closed = true))
    assert(failure.getMessage == "first" && failure.getSuppressed.map(_.getMessage).toSeq == Seq("second") && closed)
  }
}
