package yosegi.spark

import org.apache.spark.sql.DataFrame

/** Fails when V2 is far slower than V1. It runs only with `-Dyosegi.performance.enabled=true`. */
class PerformanceGate extends SparkSuite {
  private def setting(name: String): String = sys.props(s"yosegi.performance.$name")

  private def medianMillis(query: => DataFrame): Double = {
    val times = Seq.fill(setting("warmups").toInt + setting("iterations").toInt) {
      val start = System.nanoTime()
      query.write.format("noop").mode("overwrite").save()
      (System.nanoTime() - start) / 1e6
    }
    val measured = times.drop(setting("warmups").toInt).sorted
    measured(measured.length / 2)
  }

  private lazy val path = write(
    spark
      .range(setting("rows").toLong)
      .selectExpr(
        "id",
        "string(id) AS name",
        "named_struct('id', id, 'user', named_struct('name', string(id)), 'items', array(id, 1)) AS v"))

  if (sys.props.get("yosegi.performance.enabled").contains("true")) {
    for ((name, query) <- Seq[(String, DataFrame => DataFrame)](
        "all columns" -> identity,
        "one column" -> (_.select("id")),
        "one filter" -> (_.where("id = 1000"))))
      test(s"V2 keeps up with V1 on $name") {
        val (v1, v2) = (medianMillis(query(read(V1, path))), medianMillis(query(read(V2, path))))
        info(f"V1 $v1%.1f ms, V2 $v2%.1f ms")
        assert(v2 / v1 <= setting("maxV2ToV1Ratio").toDouble)
      }

    test("Variant paths are timed, without a limit") {
      val paths = Seq("$.id" -> "bigint", "$.user.name" -> "string", "$.items[0]" -> "bigint")
      for (column <- "v" +: paths.map { case (path, kind) => s"variant_get(v, '$path', '$kind')" }) {
        def query = reader(V2).option("yosegi.variant.columns", "v").load(path).selectExpr(column)
        info(f"$column: ${medianMillis(query)}%.1f ms")
        assert(described(query).endsWith(if (column == "v") ": 0" else ": 1"))
      }
    }
  }
}
