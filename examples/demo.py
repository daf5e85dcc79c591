"""From messy JSON to Spark and back, with no schema given at any step. Run it with `make demo`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

import pyyosegi.spark

ROOT = Path(__file__).resolve().parent.parent
YOSEGI = sys.argv[1] if len(sys.argv) > 1 else ROOT / "target/release/yosegi"
WRITTEN_BY_JAVA = ROOT / "testdata/corpus/expand/expand_objects.yosegi"


def step(title: str) -> None:
    print(f"\n== {title}\n", flush=True)


def query(spark: SparkSession, orders: Path, by_country: Path) -> None:
    step("Query the nested columns in Spark")
    frame = spark.read.format("yosegi-v2").load(str(orders))
    frame.createOrReplaceTempView("orders")
    spark.sql(
        "SELECT item.sku, sum(item.qty * item.price) AS revenue "
        "FROM orders LATERAL VIEW explode(event.items) AS item GROUP BY item.sku ORDER BY revenue DESC"
    ).show()

    step("Read the same column as a Variant: only the columns on the path are read")
    variants = spark.read.format("yosegi-v2").option("yosegi.variant.columns", "event").load(str(orders))
    users = variants.selectExpr("id", "variant_get(event, '$.user.id', 'bigint') AS user_id")
    users.show()
    users.explain()

    step("Write it partitioned, and read one partition back")
    frame.write.format("yosegi").partitionBy("country").save(str(by_country))
    japan = spark.read.format("yosegi-v2").load(str(by_country)).where("country = 'JP'")
    japan.selectExpr("id", "event.status", "event.user.name", "country").orderBy("id").show()

    step("Query a file that the Java library wrote")
    spark.read.format("yosegi-v2").load(str(WRITTEN_BY_JAVA)).selectExpr("id", "user.geo.city", "items.sku").show(5)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        orders = directory / "orders.yosegi"
        step("Convert JSON Lines")
        subprocess.run([YOSEGI, "convert", ROOT / "examples/orders.jsonl", orders], check=True)
        subprocess.run([YOSEGI, "schema", orders], check=True)

        builder = (
            SparkSession.builder.master("local[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.log.level", "ERROR")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.warehouse.dir", str(directory / "warehouse"))
        )
        with pyyosegi.spark.configure(builder).getOrCreate() as spark:
            query(spark, orders, directory / "by_country")


if __name__ == "__main__":
    main()
