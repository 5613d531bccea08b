package ai.moxie

import ai.moxie.io.BuiltinIter
import ai.moxie.optimizer.BuiltinOptimizer

/** Sums arrays from several devices, and hands values out to them, by key. Priorities have no
  * effect.
  */
final class KVStore private (private[moxie] val peer: javaapi.KVStore) extends NativeResource {
  private var indices = Map.empty[String, Int]

  /** Adds a key, with a copy of the array. An updater knows keys by the order in which they came.
    */
  def init(key: String, value: NDArray): Unit = {
    peer.init(key, value.peer)
    indices += key -> indices.size
  }
  def init(keys: Array[String], values: Array[NDArray]): Unit = paired(keys, values).foreach {
    case (key, value) => init(key, value)
  }

  /** Sums each key's arrays. The sum goes to the updater or, without one, becomes the key's value.
    */
  def push(key: String, values: Array[NDArray], priority: Int): Unit =
    peer.push(key, Java.arrays(values))
  def push(key: String, values: Array[NDArray]): Unit = push(key, values, 0)
  def push(key: String, value: NDArray, priority: Int = 0): Unit = push(key, Array(value))
  def push(keys: Array[String], values: Array[NDArray], priority: Int): Unit =
    byKey(keys, values)(push)
  def push(keys: Array[String], values: Array[NDArray]): Unit = push(keys, values, 0)

  /** Copies each key's value into its arrays. */
  def pull(key: String, outs: Array[NDArray], priority: Int): Unit =
    peer.pull(key, Java.arrays(outs))
  def pull(key: String, outs: Array[NDArray]): Unit = pull(key, outs, 0)
  def pull(key: String, out: NDArray, priority: Int = 0): Unit = pull(key, Array(out))
  def pull(keys: Array[String], outs: Array[NDArray], priority: Int): Unit = byKey(keys, outs)(pull)
  def pull(keys: Array[String], outs: Array[NDArray]): Unit = pull(keys, outs, 0)

  private def paired(keys: Array[String], arrays: Array[NDArray]) = {
    require(keys.length == arrays.length,
      s"expected an array for each of ${keys.length} keys, found ${arrays.length}")
    keys.zip(arrays)
  }

  private def byKey(keys: Array[String], arrays: Array[NDArray])(
      transfer: (String, Array[NDArray]) => Unit): Unit = {
    val groups = paired(keys, arrays).groupBy(_._1)
    keys.distinct.foreach(key => transfer(key, groups(key).map(_._2)))
  }

  /** Sets what later pushes do. */
  def setUpdater(updater: MXKVStoreUpdater): Unit = peer.setUpdateRule((key, sum, stored) =>
    updater.update(indices(key), NDArray.lent(sum), NDArray.lent(stored)))

  /** "dist_async" takes only the library's optimizers, and none of your own schedulers. */
  def setOptimizer(optimizer: Optimizer): Unit =
    if (isAsynchronous) {
      val opened = BuiltinOptimizer.of(optimizer).openForStore()
      try peer.setOptimizer(opened)
      finally opened.close()
    } else setUpdater(Optimizer.getUpdater(optimizer))

  /** Has gradients sent as "bf16", as "2bit" with this threshold, or with "none" as they are. */
  def setGradientCompression(kind: String, threshold: Double = 0.5): Unit =
    peer.setGradientCompression(kind, threshold)

  /** Leaves the iterator only this worker's part of each batch of all workers. */
  def shard(batches: BuiltinIter): BuiltinIter = {
    peer.shard(batches.peer)
    batches
  }

  private def isAsynchronous = `type`.contains("async")

  /** How many workers' gradients go into one update. */
  private[moxie] def summedWorkers: Int = if (isAsynchronous) 1 else numWorkers

  def `type`: String = peer.`type`
  def rank: Int = peer.rank
  def numWorkers: Int = peer.numWorkers
  def barrier(): Unit = peer.barrier()
}

object KVStore {

  /** A store of type "local", "device", "dist_sync", "dist_device_sync" or "dist_async". */
  def create(name: String = "local"): KVStore = new KVStore(new javaapi.KVStore(name))
}
