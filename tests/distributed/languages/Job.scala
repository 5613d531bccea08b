import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.nn.{Layer, Trainer}
import ai.moxie.optimizer.SGD

/** The job that job.cc describes. */
object Job {
  def main(args: Array[String]): Unit = {
    val store = KVStore.create("dist_sync")
    val arrays = NDArray.load2Map("data.params")
    val data = arrays("data")
    store.setGradientCompression("bf16")

    Random.seed(7)
    val batches = new NDArrayIter(Vector(data), Vector(arrays("label")), dataBatchSize = 8)
    val sgd = new SGD(learningRate = 0.0625f, momentum = 0.875f, wd = 0)
    val settings = new FitParams().setInitializer(new Xavier).setOptimizer(sgd).setKVStore(store)
    val module = new Module(Symbol.load("net-symbol.json"))
    module.fit(store.shard(batches), None, 2, settings)
    module.saveCheckpoint(s"module${store.rank}", 0)

    val net = Layer.dense(3)
    net.initialize(new Xavier)
    val trainer = new Trainer(net, new SGD)
    trainer.setKVStore(store)
    Autograd.record(net(data.slice((0, store.rank + 1)))).backward()
    trainer.step(3)
    net.saveCheckpoint(s"layers${store.rank}", 0)

    val shards = KVStore.create("dist_async")
    val value = NDArray.ones(1)
    shards.init("w", value)
    shards.setOptimizer(new SGD(learningRate = 0.25f, wd = 0))
    shards.push("w", value)
    shards.barrier()
    shards.pull("w", value)
    println(s"value ${value.toScalar}")
  }
}
