package ai.moxie.spark

import java.util.{Arrays, SplittableRandom}

import scala.util.Random
import scala.util.hashing.MurmurHash3

import org.apache.spark.HashPartitioner
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.Row
import org.apache.spark.storage.StorageLevel

/** One of the `count` batches of an epoch. */
private final case class Batch(epoch: Int, index: Long, count: Long) {
  override def toString = s"epoch ${epoch + 1}, batch ${index + 1}"
}

/** One worker's examples, each of which is the numbers of all its columns in a row. */
private final class Shard(examples: Array[Array[Float]], worker: Int, workers: Int, seed: Long)
    extends Serializable {
  @transient private var shuffled: (Int, Array[Array[Float]]) = _

  def size: Int = examples.length

  /** Every shard gives each batch the same share of itself, so their sizes need not be equal. */
  def examplesOf(batch: Batch): Array[Array[Float]] = {
    // Shards round up at different batches, which keeps the total even.
    val phase = batch.count * worker / workers
    def start(index: Long) = ((BigInt(size) * index + phase) / batch.count).toInt
    orderIn(batch.epoch).slice(start(batch.index), start(batch.index + 1))
  }

  def seedOf(batch: Batch): Long = mixed(batch.epoch.toLong, batch.index)

  private def orderIn(epoch: Int) = synchronized {
    if (shuffled == null || shuffled._1 != epoch)
      shuffled = epoch -> new Random(mixed(epoch.toLong)).shuffle(examples.toSeq).toArray
    shuffled._2
  }

  private def mixed(numbers: Long*) = (worker.toLong +: numbers)
    .foldLeft(seed)((state, number) => new SplittableRandom(state).nextLong() ^ number)
}

/** The training data, cached, with one [[Shard]] in each partition. */
private final class Shards(val rdd: RDD[Shard], val examples: Long)

private object Shards {

  /** A row's numbers alone decide its shard and its place there. So a shard that is lost comes back
    * exactly as it was, even from a source that gives its rows in another order each time.
    */
  def using[A](rows: RDD[Row], columns: List[NumberColumn], workers: Int, seed: Long)(
      body: Shards => A): A = {
    val shards = rows
      .map { row =>
        val example = Array.concat(columns.zip(row.toSeq).map { case (column, cell) =>
          column.read(cell)
        }: _*)
        MurmurHash3.arrayHash(example) -> example
      }
      .partitionBy(new HashPartitioner(workers))
      .mapPartitionsWithIndex { (worker, keyed) =>
        val examples = keyed.map(_._2).toArray.sortWith(Arrays.compare(_, _) < 0)
        Iterator(new Shard(examples, worker, workers, seed))
      }
      .setName("Moxie's training data")
      .persist(StorageLevel.MEMORY_AND_DISK)
    try {
      val examples = shards.map(_.size.toLong).reduce(_ + _)
      if (examples == 0) refuseEmpty(columns.head.name)
      body(new Shards(shards, examples))
    } finally shards.unpersist()
  }

  def refuseEmpty(column: String): Nothing = NumberColumn.fail(column, "rows to train on", "none")
}
