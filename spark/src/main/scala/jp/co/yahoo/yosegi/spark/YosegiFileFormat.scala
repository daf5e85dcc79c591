package jp.co.yahoo.yosegi.spark

/** The `yosegi` format, under the class name that existing jobs and catalogs hold. */
class YosegiFileFormat extends yosegi.spark.YosegiFormat
