package jp.co.yahoo.yosegi.spark.v2

/** The `yosegi-v2` format, under the class name that existing jobs and catalogs hold. */
class YosegiDataSourceV2 extends yosegi.spark.v2.YosegiTableProvider
