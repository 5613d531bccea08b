import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.optimizer.Adam

/** Trains the network of `moxie train`, with its defaults. Arguments: DATA ROWS PREFIX SEED. */
object SameAsCli {
  def main(args: Array[String]): Unit = {
    val files = Map("image" -> s"${args(0)}/train-images-idx3-ubyte.gz",
      "label" -> s"${args(0)}/train-labels-idx1-ubyte.gz")
    val all = IO.MNISTIter(files ++ Map("batch_size" -> args(1), "shuffle" -> "False")).next()
    Random.seed(args(3).toInt)
    val model = new FeedForward(Symbol.load(s"${args(2)}-symbol.json"), numEpoch = 2,
      optimizer = new Adam(0.001f), initializer = new Xavier)
    model.fit(new NDArrayIter(all.data, all.label, dataBatchSize = 32, shuffle = true), null)
    model.save("jvm")
  }
}
