package ai.moxie.spark

import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.SparkContext
import org.apache.spark.broadcast.Broadcast

import ai.moxie.javaapi

/** A trained network, as the contents of its checkpoint. Spark gives all tasks of an executor the
  * same object of a broadcast, so they share the weights that it loads.
  */
private final class Network(val symbolJson: String, val parameters: Array[Byte],
    val dataName: String, val featureShape: Array[Int])
    extends Serializable {

  private def batchShape = new javaapi.Shape(Input.Rows +: featureShape: _*)

  @transient private lazy val model = Network.inFolder { folder =>
    Files.writeString(folder.resolve(Network.SymbolFile), symbolJson)
    Files.write(folder.resolve(Network.ParametersFile), parameters)
    javaapi.ResourceScope.detach(javaapi.TrainedModel.load(folder.resolve(Network.Prefix).toString,
        0, List(new javaapi.DataDesc(dataName, batchShape)).asJava, javaapi.Context.cpu))
  }

  def featureSize: Int = batchShape.product / Input.Rows

  /** The numbers in one row of the first output. */
  @transient lazy val outputSize: Int = {
    val shape = model.outputShapes.get(0)
    require(shape.size > 0 && shape.head == Input.Rows,
      s"expected a first output with a row for each example, found $shape from $batchShape")
    shape.product / Input.Rows
  }

  /** The first output for each row. */
  def predict(rows: Seq[Array[Float]]): Iterator[Array[Float]] =
    model.predict(Array.concat(rows: _*)).head.grouped(outputSize)
}

private object Network {
  val Prefix = "model"
  val SymbolFile = s"$Prefix-symbol.json"
  val ParametersFile = s"$Prefix-0000.params"

  /** The library takes checkpoints as files. */
  def inFolder[A](body: Path => A): A = {
    val folder = Files.createTempDirectory("moxie")
    try body(folder)
    finally {
      Using.resource(Files.list(folder))(_.forEach(Files.delete(_)))
      Files.delete(folder)
    }
  }
}

/** Broadcasts a network once, however many copies of a model score however many tables. Spark drops
  * the broadcast when this has been collected, so the network must not refer to it.
  */
private final class SharedNetwork(val value: Network) extends Serializable {
  @transient private var sent: (SparkContext, Broadcast[Network]) = _

  def broadcast(context: SparkContext): Broadcast[Network] = synchronized {
    if (sent == null || (sent._1 ne context)) sent = context -> context.broadcast(value)
    sent._2
  }
}
