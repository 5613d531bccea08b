package ai.moxie.spark

import scala.collection.concurrent.TrieMap
import scala.jdk.CollectionConverters._

import ai.moxie.{ResourceScope, javaapi}

/** Sums over some examples: of the gradients, and of the moving statistics and the metric's value,
  * which count once for each example.
  */
private final case class Sums(examples: Int, gradients: Map[String, Array[Float]],
    states: Map[String, Array[Float]], metric: Double) {

  def +(other: Sums): Sums = Sums(examples + other.examples, add(gradients, other.gradients),
    add(states, other.states), metric + other.metric)

  private def add(left: Map[String, Array[Float]], right: Map[String, Array[Float]]) =
    left.map { case (name, first) =>
      val (total, second) = (first.clone, right(name))
      for (i <- total.indices) total(i) += second(i)
      name -> total
    }
}

/** A process's modules, one for each task that it runs at once. This is broadcast, so they are
  * compiled once for a whole fit. They remember nothing from one batch to the next.
  */
private final class Replicas(recipe: Recipe) extends Serializable with AutoCloseable {
  @transient private lazy val modules = TrieMap.empty[javaapi.Context, javaapi.Module]

  def sums(parameters: Map[String, Array[Float]], shapes: Map[String, Array[Int]],
      examples: Array[Array[Float]], seed: Long): Sums = PrivateDevice.seeded(seed) { device =>
    ResourceScope.using() {
      val module =
        modules.getOrElseUpdate(device, javaapi.ResourceScope.detach(recipe.module(device)))
      val arrays = parameters.map { case (name, values) =>
        name -> new javaapi.NDArray(values, new javaapi.Shape(shapes(name): _*), device)
      }
      module.setParams(arrays.asJava, false, false)
      val batch = batchOf(examples, device)
      module.forward(batch, true)
      module.backward()

      val count = examples.length
      val gradients = module.getGradients.asScala.view.mapValues(_.toArray).toMap
      val states =
        if (!parameters.keys.exists(Weights.isState)) Map.empty[String, Array[Float]]
        else
          module.getParams.asScala.collect {
            case (name, array) if Weights.isState(name) =>
              name -> array.multiply(count.toDouble).toArray
          }.toMap
      Sums(count, gradients, states, recipe.metric.fold(0.0)(count * measure(_, batch, module)))
    }
  }

  private def batchOf(examples: Array[Array[Float]], device: javaapi.Context) = {
    val sizes = recipe.columns.map(_.size)
    val arrays =
      recipe.inputs.lazyZip(sizes).lazyZip(sizes.scan(0)(_ + _)).map { (input, size, start) =>
        val values = new Array[Float](Math.multiplyExact(examples.length, size))
        for (i <- examples.indices) System.arraycopy(examples(i), start, values, i * size, size)
        new javaapi.NDArray(values, input.batchShape(examples.length), device)
      }
    new javaapi.DataBatch(arrays.take(1).asJava, arrays.tail.asJava)
  }

  private def measure(name: String, batch: javaapi.DataBatch, module: javaapi.Module) = {
    val metric = javaapi.Metric.create(name)
    try metric.update(batch.labels, module.getOutputs.subList(0, 1))
    catch {
      case error: javaapi.MoxieException if recipe.label.nonEmpty =>
        NumberColumn.fail(recipe.label.get.column, s"labels that suit the metric $name",
          s"others: ${error.getMessage}")
    }
    metric.get
  }

  def close(): Unit = modules.values.foreach(_.close())
}
