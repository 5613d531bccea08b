package example.old

import scala.collection.mutable

import org.slf4j.LoggerFactory

import ai.moxie.DType.DType
import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.SGD

/** A program as those for MXNet are written. Arguments: an MNIST folder, and the exit status. */
object OldStyle {
  private val logger = LoggerFactory.getLogger(classOf[Softmax])

  class Softmax extends CustomOp {
    override def forward(isTrain: Boolean, req: Array[String], inData: Array[NDArray],
        outData: Array[NDArray], aux: Array[NDArray]): Unit =
      this.assign(outData(0), req(0), NDArray.softmax(inData(0)))

    override def backward(req: Array[String], outGrad: Array[NDArray], inData: Array[NDArray],
        outData: Array[NDArray], inGrad: Array[NDArray], aux: Array[NDArray]): Unit =
      this.assign(inGrad(0), req(0), outData(0) - NDArray.one_hot(inData(1), 10))
  }

  class SoftmaxProp(needTopGrad: Boolean = false) extends CustomOpProp(needTopGrad) {
    override def listArguments(): Array[String] = Array("data", "label")
    override def listOutputs(): Array[String] = Array("output")
    override def inferShape(inShape: Array[Shape]): (Array[Shape], Array[Shape], Array[Shape]) =
      (Array(inShape(0), Shape(inShape(0)(0))), Array(inShape(0)), null)
    override def inferType(inType: Array[DType]): (Array[DType], Array[DType], Array[DType]) =
      (Array(inType(0), inType(0)), inType.take(1), null)
    override def createOperator(
        ctx: String, inShapes: Array[Array[Int]], inDtypes: Array[Int]): CustomOp = new Softmax
  }

  def main(args: Array[String]): Unit = {
    val train = IO.MNISTIter(Map(
        "image" -> (args(0) + "/train-images-idx3-ubyte.gz"),
        "label" -> (args(0) + "/train-labels-idx1-ubyte.gz"),
        "data_shape" -> "(784,)",
        "input_shape" -> "(784,)",
        "label_name" -> "softmax_label",
        "batch_size" -> "20",
        "shuffle" -> "1",
        "flat" -> "1",
        "silent" -> "0",
        "seed" -> "10",
        "num_parts" -> "1",
        "part_index" -> "0"
      ))
    val data = Symbol.Variable("data")
    val fc = Symbol.FullyConnected(name = "fc")()(Map("data" -> data, "num_hidden" -> 10))
    Operator.register("softmax", new SoftmaxProp)
    val kwargs = mutable.Map[String, Any]("label" -> Symbol.Variable("softmax_label"), "data" -> fc)
    val net = Symbol.api.Custom(op_type = "softmax", name = "softmax", kwargs = kwargs)

    val mod = new Module(net, contexts = Context.cpu(0))
    mod.bind(dataShapes = train.provideData, labelShapes = Some(train.provideLabel))
    mod.initParams()
    mod.initOptimizer(optimizer = new SGD(learningRate = 0.1f, momentum = 0.9f))
    val metric = new Accuracy()
    for (epoch <- 0 until 3) {
      metric.reset()
      while (train.hasNext) {
        val batch = train.next()
        mod.forward(batch)
        mod.updateMetric(metric, batch.label)
        mod.backward()
        mod.update()
        batch.dispose()
      }
      val (name, value) = metric.get
      logger.info(s"epoch $epoch ${name.head}=${value.head}")
      train.reset()
    }
    println(metric.get._2(0) > 0.9)

    val first = train.next()
    val rows =
      new NDArrayIter(Array(first.data(0)), Array(first.label(0)), 10, labelName = "softmax_label")
    mod.fit(rows, evalData = Some(rows), numEpoch = 1,
      fitParams = new FitParams().setKVStore("local"))
    val guesses = NDArray.argmax_channel(mod.predict(rows)(0))
    println(guesses.toArray.zip(first.label(0).toArray).count(pair => pair._1 == pair._2))

    val slope = 0.5f
    val leaky =
      Symbol.api.LeakyReLU(data = Some(data), slope = Some(slope), act_type = Some("leaky"))
    val exec =
      leaky.bind(Context.cpu(), args = Array(NDArray.array(Array(-2f, 2f), shape = Shape(2))))
    exec.forward()
    val error = new MAE
    error.update(Array(NDArray.zeros(2)), exec.outputs)
    println(error.get._2.head)
    System.exit(args(1).toInt)
  }
}
