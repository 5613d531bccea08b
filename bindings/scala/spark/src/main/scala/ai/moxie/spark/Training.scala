package ai.moxie.spark

import scala.annotation.tailrec
import scala.util.Using

import org.apache.spark.HashPartitioner
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.slf4j.LoggerFactory

/** The driver's loop. Each batch is one Spark job, whose tasks are functions of the broadcast
  * weights and a shard, so Spark may run any of them again, anywhere.
  */
private final class Training(recipe: Recipe, shards: Shards, weights: Weights) {
  private val log = LoggerFactory.getLogger(classOf[MoxieEstimator])
  private val context = shards.rdd.sparkContext

  /** Returns the metric's mean in each epoch, if there is a metric. */
  def run(epochs: Int, batchSize: Int): Array[Double] = Using.Manager { use =>
    val replicas = context.broadcast(use(new Replicas(recipe)))
    use[AutoCloseable](() => replicas.destroy())
    val count = (shards.examples + batchSize - 1) / batchSize
    Array.range(0, epochs).flatMap { epoch =>
      val total = (0L until count).iterator.map(i => step(replicas, Batch(epoch, i, count))).sum
      val mean = total / shards.examples
      log.info(s"epoch ${epoch + 1}${recipe.metric.fold("")(name => s" $name=$mean")}")
      recipe.metric.map(_ => mean)
    }
  }.get

  private def step(replicas: Broadcast[Replicas], batch: Batch): Double = {
    val current = context.broadcast((weights.values, weights.shapes))
    val parts = shards.rdd.flatMap { shard =>
      val examples = shard.examplesOf(batch)
      val (values, shapes) = current.value
      Option
        .when(examples.nonEmpty)(replicas.value.sums(values, shapes, examples, shard.seedOf(batch)))
    }
    val total =
      try Training.sum(parts)
      finally current.destroy()
    for (sums <- total) {
      for ((name, gradient) <- sums.gradients if !Training.isFinite(gradient))
        throw new ArithmeticException(
          s"$batch: expected a finite gradient of $name, found NaN or an infinity")
      weights.update(sums)
    }
    total.fold(0.0)(_.metric)
  }
}

private object Training {

  /** The most gradients that one process receives in a step. */
  private val FanIn = 8

  /** Adds in the partitions' order. Spark's treeAggregate adds in the order of arrival, which would
    * round differently in each run.
    */
  @tailrec
  private def sum(parts: RDD[Sums]): Option[Sums] =
    if (parts.getNumPartitions <= FanIn) parts.collect().reduceOption(_ + _)
    else
      sum(parts
          .mapPartitionsWithIndex((index, part) =>
            part.map(sums => index / FanIn -> (index -> sums)))
          .groupByKey(new HashPartitioner((parts.getNumPartitions + FanIn - 1) / FanIn))
          .map(_._2.toSeq.sortBy(_._1).map(_._2).reduce(_ + _)))

  private def isFinite(values: Array[Float]) = values.indices.forall(values(_).isFinite)
}
