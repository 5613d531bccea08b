package ai.moxie

import scala.language.implicitConversions

/** An array, on which operators run at once, or a symbol, from which they build a network. Code
  * that is generic in `T` does either. Comparisons give 1 or 0 for each element.
  */
trait Tensor[T <: Tensor[T]] extends NativeResource {

  /** Applies any operator, by the library's name for it, to this and further inputs. */
  def op(name: String, attributes: (String, Any)*)(others: T*): T

  private[moxie] def combine(stem: String, other: T): T
  private[moxie] def combine(stem: String, scalar: Double): T =
    op(s"_${stem}_scalar", "scalar" -> scalar)()

  def unary_- : T = op("negative")()
  def +(other: T): T = combine("plus", other)
  def +(other: Double): T = combine("plus", other)
  def -(other: T): T = combine("minus", other)
  def -(other: Double): T = combine("minus", other)
  def *(other: T): T = combine("mul", other)
  def *(other: Double): T = combine("mul", other)
  def /(other: T): T = combine("div", other)
  def /(other: Double): T = combine("div", other)
  def %(other: T): T = combine("mod", other)
  def %(other: Double): T = combine("mod", other)
  def **(other: T): T = combine("power", other)
  def **(other: Double): T = combine("power", other)
  def >(other: T): T = combine("greater", other)
  def >(other: Double): T = combine("greater", other)
  def >=(other: T): T = combine("greater_equal", other)
  def >=(other: Double): T = combine("greater_equal", other)
  def <(other: T): T = combine("lesser", other)
  def <(other: Double): T = combine("lesser", other)
  def <=(other: T): T = combine("lesser_equal", other)
  def <=(other: Double): T = combine("lesser_equal", other)
}

/** A number on the left of an operator. Import the members of [[NDArrayConversions]]. */
final class Scalar private[moxie] (value: Double) {
  def +[T <: Tensor[T]](other: Tensor[T]): T = other.combine("plus", value)
  def -[T <: Tensor[T]](other: Tensor[T]): T = other.combine("rminus", value)
  def *[T <: Tensor[T]](other: Tensor[T]): T = other.combine("mul", value)
  def /[T <: Tensor[T]](other: Tensor[T]): T = other.combine("rdiv", value)
  def %[T <: Tensor[T]](other: Tensor[T]): T = other.combine("rmod", value)
  def **[T <: Tensor[T]](other: Tensor[T]): T = other.combine("rpower", value)
  def >[T <: Tensor[T]](other: Tensor[T]): T = other.combine("lesser", value)
  def >=[T <: Tensor[T]](other: Tensor[T]): T = other.combine("lesser_equal", value)
  def <[T <: Tensor[T]](other: Tensor[T]): T = other.combine("greater", value)
  def <=[T <: Tensor[T]](other: Tensor[T]): T = other.combine("greater_equal", value)
}

/** Lets you write `2 * x`, for arrays and for symbols. */
object NDArrayConversions {
  implicit def int2Scalar(x: Int): Scalar = new Scalar(x.toDouble)
  implicit def float2Scalar(x: Float): Scalar = new Scalar(x.toDouble)
  implicit def double2Scalar(x: Double): Scalar = new Scalar(x)
}

/** The functions of two operands that the objects NDArray and Symbol both have. */
abstract class TensorFunctions[T <: Tensor[T]] private[moxie] () {
  def power(lhs: T, rhs: T): T = lhs.combine("power", rhs)
  def power(lhs: T, rhs: Double): T = lhs.combine("power", rhs)
  def power(lhs: Double, rhs: T): T = rhs.combine("rpower", lhs)
  def maximum(lhs: T, rhs: T): T = lhs.combine("maximum", rhs)
  def maximum(lhs: T, rhs: Double): T = lhs.combine("maximum", rhs)
  def maximum(lhs: Double, rhs: T): T = rhs.combine("maximum", lhs)
  def minimum(lhs: T, rhs: T): T = lhs.combine("minimum", rhs)
  def minimum(lhs: T, rhs: Double): T = lhs.combine("minimum", rhs)
  def minimum(lhs: Double, rhs: T): T = rhs.combine("minimum", lhs)
  def equal(lhs: T, rhs: T): T = lhs.combine("equal", rhs)
  def equal(lhs: T, rhs: Double): T = lhs.combine("equal", rhs)
  def equal(lhs: Double, rhs: T): T = rhs.combine("equal", lhs)
  def notEqual(lhs: T, rhs: T): T = lhs.combine("not_equal", rhs)
  def notEqual(lhs: T, rhs: Double): T = lhs.combine("not_equal", rhs)
  def notEqual(lhs: Double, rhs: T): T = rhs.combine("not_equal", lhs)
  def greater(lhs: T, rhs: T): T = lhs.combine("greater", rhs)
  def greater(lhs: T, rhs: Double): T = lhs.combine("greater", rhs)
  def greaterEqual(lhs: T, rhs: T): T = lhs.combine("greater_equal", rhs)
  def greaterEqual(lhs: T, rhs: Double): T = lhs.combine("greater_equal", rhs)
  def lesser(lhs: T, rhs: T): T = lhs.combine("lesser", rhs)
  def lesser(lhs: T, rhs: Double): T = lhs.combine("lesser", rhs)
  def lesserEqual(lhs: T, rhs: T): T = lhs.combine("lesser_equal", rhs)
  def lesserEqual(lhs: T, rhs: Double): T = lhs.combine("lesser_equal", rhs)
}
