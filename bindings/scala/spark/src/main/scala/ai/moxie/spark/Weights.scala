package ai.moxie.spark

import java.nio.file.Files

import scala.jdk.CollectionConverters._
import scala.util.Using

import ai.moxie.{ResourceScope, javaapi}

/** The parameters and the optimizer's state, which only the driver keeps. They belong to the
  * caller's ResourceScope.
  *
  * @param start
  *   the contents of a .params file
  */
private final class Weights(recipe: Recipe, device: javaapi.Context, start: Option[Array[Byte]],
    initializer: javaapi.Initializer, optimizer: javaapi.Optimizer) {

  private val arrays = Using.resource(recipe.module(device)) { module =>
    for (file <- start) ResourceScope.using() {
      val loaded = javaapi.NDArray.load(file)
      val names = javaapi.Symbol.fromJson(recipe.symbolJson).listInputs
      require(loaded.keySet.asScala.exists(key => names.contains(key.stripPrefix("arg:"))),
        s"initialParameters: expected some of $names, found only ${loaded.keySet}")
      module.setParams(loaded, true, true)
    }
    module.initParams(initializer).getParams.asScala
  }
  private val indices = arrays.keys.zipWithIndex.toMap
  private val updater = new javaapi.Updater(optimizer)

  val shapes: Map[String, Array[Int]] = arrays.view.mapValues(_.shape.toArray).toMap

  locally {
    // An updater knows no names, so it is told what a module would take from them.
    val annotations = javaapi.Symbol.fromJson(recipe.symbolJson).allAttributes.asScala
    for ((key, array) <- arrays) {
      val name = key.stripPrefix("arg:")
      require(array.dtype == javaapi.DType.FLOAT32,
        s"training on Spark is implemented only for float32, found ${array.dtype} in $name")
      def annotated(word: String) = annotations.get(s"$name$$__${word}__").map(_.toDouble)
      val decays = name.endsWith("_weight") || name.endsWith("_gamma")
      updater.setMultipliers(indices(key), annotated("lr_mult").getOrElse(1),
        annotated("wd_mult").getOrElse(if (decays) 1 else 0))
    }
  }

  /** Copies, named as in a .params file. */
  def values: Map[String, Array[Float]] = arrays.view.mapValues(_.toArray).toMap

  def update(sums: Sums): Unit = ResourceScope.using() {
    for ((key, array) <- arrays) {
      def like(values: Array[Float]) = new javaapi.NDArray(values, array.shape, device)
      for (gradient <- sums.gradients.get(key.stripPrefix("arg:")))
        updater.update(indices(key), array, like(gradient), sums.examples)
      for (state <- sums.states.get(key)) array.set(like(state).div(sums.examples.toDouble))
    }
  }

  def toNetwork: Network = Network.inFolder { folder =>
    val file = folder.resolve(Network.ParametersFile)
    javaapi.NDArray.save(file.toString, arrays.asJava)
    new Network(recipe.symbolJson, Files.readAllBytes(file), recipe.features.name,
      recipe.features.shape)
  }
}

private object Weights {
  def isState(key: String): Boolean = key.startsWith("aux:")
}
