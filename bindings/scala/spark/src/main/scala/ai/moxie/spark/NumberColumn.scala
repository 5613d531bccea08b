package ai.moxie.spark

import org.apache.spark.ml.linalg.{SQLDataTypes, Vector}
import org.apache.spark.sql.types.{ArrayType, NumericType, StructType}

/** A column whose every cell holds `size` finite numbers. Each complaint has its name. */
private final case class NumberColumn(name: String, size: Int) {
  def read(cell: Any): Array[Float] = {
    val found = NumberColumn.sizeOf(name, cell)
    if (found != size) NumberColumn.fail(name, s"$size number${if (size == 1) "" else "s"}", found)
    val numbers = new Array[Float](size)
    def put(position: Int, number: Double): Unit = {
      numbers(position) = number.toFloat
      if (!numbers(position).isFinite)
        NumberColumn.fail(name, "finite float32 numbers", s"$number at position $position")
    }
    (cell: @unchecked) match {
      case vector: Vector => vector.foreachActive(put)
      case number: Number => put(0, number.doubleValue)
      case items: collection.Seq[_] =>
        items.iterator.zipWithIndex.foreach {
          case (number: Number, position) => put(position, number.doubleValue)
          case (other, position) =>
            NumberColumn.fail(name, "numbers", s"$other at position $position")
        }
    }
    numbers
  }
}

private object NumberColumn {

  /** Its position in the schema. */
  def locate(name: String, schema: StructType): Int = {
    val position = schema.fieldNames.indexOf(name)
    if (position < 0) fail(name, "it in the data", schema.fieldNames.mkString("only ", ", ", ""))
    schema(position).dataType match {
      case SQLDataTypes.VectorType | ArrayType(_: NumericType, _) | _: NumericType => position
      case other => fail(name, "a vector, an array of numbers or a number", other.catalogString)
    }
  }

  def sizeOf(name: String, cell: Any): Int = cell match {
    case vector: Vector           => vector.size
    case items: collection.Seq[_] => items.size
    case _: Number                => 1
    case other                    => fail(name, "numbers", other)
  }

  def fail(name: String, expected: String, found: Any): Nothing =
    throw new IllegalArgumentException(s"column '$name': expected $expected, found $found")
}
