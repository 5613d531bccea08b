package moxietests

import java.nio.file.{Files, Path}
import java.util.Comparator

import org.scalatest.Outcome
import org.scalatest.funsuite.AnyFunSuite

import ai.moxie._
import ai.moxie.io.NDArrayIter

/** Seeds each test and gives it a folder. The package is not Moxie's, so only what is public shows.
  */
abstract class Suite extends AnyFunSuite {
  private var folder: Path = _

  override def withFixture(test: NoArgTest): Outcome = {
    Random.seed(1)
    folder = Files.createTempDirectory("moxie")
    try ResourceScope.using()(test())
    finally Files.walk(folder).sorted(Comparator.reverseOrder[Path]).forEach(Files.delete(_))
  }

  def file(name: String): String = folder.resolve(name).toString
  def write(name: String, text: String): String =
    Files.writeString(folder.resolve(name), text).toString
  def vector(values: Float*): NDArray = NDArray.array(values.toArray, Shape(values.size))
  def matrix(rows: Int)(values: Float*): NDArray = vector(values: _*).reshape(Shape(rows, -1))

  def assertClose(found: NDArray, expected: Double*): Unit = {
    assert(found.size == expected.size)
    for ((value, wanted) <- found.toArray.zip(expected)) assert((value - wanted).abs < 1e-5, found)
  }

  def assertFails(words: String)(code: => Any): Unit = {
    val message = intercept[RuntimeException](code).getMessage
    assert(message.contains(words), message)
  }

  def dense(input: Symbol, units: Int, name: String): Symbol =
    Symbol.api.FullyConnected(data = Some(input), num_hidden = units, name = name)

  def hidden: Symbol = Symbol.api.Activation(Some(dense(Symbol.Variable("data"), 8, "fc1")), "tanh")
  def classifier: Symbol = Symbol.api.SoftmaxOutput(Some(dense(hidden, 2, "fc2")), name = "softmax")

  /** 100 points, each labelled by the side of a line that it is on. */
  def points: (NDArray, NDArray) = {
    val data = Random.normal(0, 1, Shape(100, 2))
    (data, NDArray.api.sum(data, axis = Some(Shape(1))) > 0)
  }

  def batches(size: Int = 10): NDArrayIter = {
    val (data, labels) = points
    new NDArrayIter(IndexedSeq(data), IndexedSeq(labels), dataBatchSize = size)
  }

  def batchOf(data: NDArray, labels: NDArray*): DataBatch =
    new DataBatch.Builder().setData(data).setLabel(labels: _*).build()
}
