package yosegi.spark.read

import java.math.{BigDecimal, BigInteger}
import java.nio.ByteBuffer

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/**
 * A column of the current batch, read in place from the library's Arrow buffers. One final class serves every type, so
 * that each call from Spark has one target and is inlined.
 *
 * A vector that has no buffers has no rows. So the bounds check of each getter also catches use after close, and the
 * first use of a deferred column.
 *
 * @param load binds this vector's column, or throws if there is no batch
 * @param sharesBytes whether equal dictionary keys may give the same array, which the caller must then not change
 */
final class NativeVector private[read] (sparkType: DataType, load: () => Unit, sharesBytes: Boolean = false)
    extends ColumnVector(sparkType) {
  private[this] var bound = false
  private[this] var rows = 0
  private[this] var nulls = 0
  private[this] var validity = 0L
  private[this] var values = 0L
  private[this] var offsets = 0L
  private[this] var keys = 0L
  private[this] var sharedEntry = -1L
  private[this] var sharedBytes: Array[Byte] = _

  private[this] val children: Array[NativeVector] = dataType() match {
    case struct: StructType => struct.fields.map(field => new NativeVector(field.dataType, load))
    case ArrayType(element, _) => Array(new NativeVector(element, load))
    case MapType(key, value, _) => Array(new NativeVector(key, load), new NativeVector(value, load))
    case _: VariantType => Array(new NativeVector(BinaryType, load), new NativeVector(BinaryType, load, true))
    case _ => Array.empty
  }

  /** How many longs of a layout describe this vector and its children. */
  private[read] val layoutSize: Int = NativeVector.Slots + children.map(_.layoutSize).sum

  /** Points this vector and its children at the buffers that `layout` describes from index `at`. */
  private[read] def bind(layout: Array[Long], at: Int): Unit = {
    bound = true
    rows = layout(at).toInt
    nulls = layout(at + 1).toInt
    validity = layout(at + 2)
    values = layout(at + 3)
    offsets = layout(at + 4)
    keys = layout(at + 5)
    sharedEntry = -1
    NativeVector.bindAll(children, layout, at + NativeVector.Slots)
  }

  private[read] def unbind(): Unit = if (bound) {
    bound = false
    rows = 0
    children.foreach(_.unbind())
  }

  /** The reader owns the buffers. */
  override def close(): Unit = ()

  override def hasNull: Boolean = numNulls() > 0

  override def numNulls(): Int = {
    if (!bound) load()
    nulls
  }

  override def isNullAt(row: Int): Boolean = {
    val index = checked(row)
    validity != 0 && !bit(validity, index)
  }

  override def getBoolean(row: Int): Boolean = {
    val index = checked(row)
    bit(values, index)
  }

  override def getByte(row: Int): Byte = Platform.getByte(null, checked(row) + values)
  override def getShort(row: Int): Short = Platform.getShort(null, 2 * checked(row) + values)
  override def getInt(row: Int): Int = Platform.getInt(null, 4 * checked(row) + values)
  override def getLong(row: Int): Long = Platform.getLong(null, 8 * checked(row) + values)
  override def getFloat(row: Int): Float = Platform.getFloat(null, 4 * checked(row) + values)
  override def getDouble(row: Int): Double = Platform.getDouble(null, 8 * checked(row) + values)

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else {
      val low = Platform.getLong(null, values + 16L * row)
      def high = Platform.getLong(null, values + 16L * row + 8)
      if (precision <= Decimal.MAX_LONG_DIGITS) Decimal.createUnsafe(low, precision, scale)
      else if (high == low >> 63) Decimal(BigDecimal.valueOf(low, scale), precision, scale)
      else {
        val bigEndian = ByteBuffer.allocate(16).putLong(high).putLong(low)
        Decimal(new BigDecimal(new BigInteger(bigEndian.array()), scale), precision, scale)
      }
    }

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null
    else {
      val index = entry(row)
      val start = offset(index)
      UTF8String.fromAddress(null, values + start, offset(index + 1) - start)
    }

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null
    else {
      val index = entry(row)
      if (!sharesBytes) copyOf(index)
      else {
        if (index != sharedEntry) {
          sharedBytes = copyOf(index)
          sharedEntry = index
        }
        sharedBytes
      }
    }

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null
    else {
      val start = offset(row.toLong)
      new ColumnarArray(children(0), start, offset(row + 1L) - start)
    }

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null
    else {
      val start = offset(row.toLong)
      new ColumnarMap(children(0), children(1), start, offset(row + 1L) - start)
    }

  override def getChild(ordinal: Int): ColumnVector = children(ordinal)

  /** May bind the vector, so it must run before a buffer's address is read. */
  private def checked(row: Int): Long = {
    if (row < 0 || row >= rows) reach(row)
    row.toLong
  }

  private def reach(row: Int): Unit = {
    if (!bound) load()
    if (row < 0 || row >= rows) throw new IndexOutOfBoundsException(s"Row $row of a vector of $rows rows")
  }

  private def bit(bitmap: Long, index: Long): Boolean =
    (Platform.getByte(null, bitmap + (index >> 3)) & (1 << (index.toInt & 7))) != 0

  private def offset(index: Long): Int = Platform.getInt(null, offsets + 4 * index)

  private def entry(row: Int): Long = if (keys == 0) row.toLong else Platform.getInt(null, keys + 4L * row).toLong

  private def copyOf(index: Long): Array[Byte] = {
    val start = offset(index)
    val bytes = new Array[Byte](offset(index + 1) - start)
    Platform.copyMemory(null, values + start, bytes, Platform.BYTE_ARRAY_OFFSET.toLong, bytes.length.toLong)
    bytes
  }
}

private[read] object NativeVector {

  /** The longs per vector in a layout: rows, nulls, and the addresses of validity, values, offsets and keys. */
  private val Slots = 6

  def bindAll(vectors: Array[NativeVector], layout: Array[Long], from: Int): Unit = {
    var at = from
    var index = 0
    while (index < vectors.length) {
      vectors(index).bind(layout, at)
      at += vectors(index).layoutSize
      index += 1
    }
  }
}
