import java.nio.file.{Files, Path}
import java.util.concurrent.atomic.AtomicInteger

import scala.collection.concurrent.TrieMap

import org.apache.spark.ml.feature.VectorAssembler
import org.apache.spark.ml.linalg.{Vector => Features}
import org.apache.spark.ml.{Pipeline, PipelineModel}
import org.apache.spark.scheduler._
import org.apache.spark.sql.SparkSession
import org.apache.spark.{ExecutorLostFailure, SparkEnv, Success}

import ai.moxie.infer.Predictor
import ai.moxie.spark.MoxieEstimator
import ai.moxie.{DataDesc, Shape, Symbol}

/** Trains and scores a million rows on two executors, kills some, and prints what it saw. */
object ClusterJob {
  private val Rows = 1000000
  private val Width = 4

  /** Kills the executor that starts the task of this number. */
  private final class Killer(processes: Map[String, Long], victim: Int) extends SparkListener {
    private val started = new AtomicInteger
    val lostTasks = new AtomicInteger
    val working = TrieMap.empty[String, Unit]

    override def onTaskStart(event: SparkListenerTaskStart): Unit =
      if (started.incrementAndGet() == victim)
        ProcessHandle.of(processes(event.taskInfo.executorId)).get.destroyForcibly()

    override def onTaskEnd(event: SparkListenerTaskEnd): Unit = event.reason match {
      case Success                => working(event.taskInfo.executorId) = ()
      case _: ExecutorLostFailure => lostTasks.incrementAndGet()
      case _                      =>
    }
  }

  private def report(name: String, value: Any): Unit = println(s"$name $value")

  /** Waits for two executors, since a worker replaces one that was killed. */
  private def executors(spark: SparkSession): Map[String, Long] = Iterator
    .continually(spark.sparkContext
        .parallelize(1 to 8, 8)
        .map { _ => Thread.sleep(200); SparkEnv.get.executorId -> ProcessHandle.current.pid }
        .collect()
        .toMap)
    .find(_.size == 2)
    .get

  private def killing[A](spark: SparkSession, name: String, victim: Int)(body: => A): A = {
    val killer = new Killer(executors(spark), victim)
    spark.sparkContext.addSparkListener(killer)
    val result = body
    spark.sparkContext.removeSparkListener(killer)
    report(s"${name}_executors", killer.working.size)
    report(s"${name}_lost_tasks", killer.lostTasks)
    result
  }

  private def network = {
    val hidden = Symbol.api.FullyConnected(Some(Symbol.Variable("data")), num_hidden = 32)
    val kept = Symbol.api.Dropout(Some(Symbol.api.relu(Some(hidden))), p = Some(0.1))
    val scores = Symbol.api.FullyConnected(Some(kept), num_hidden = 2)
    Symbol.api.SoftmaxOutput(Some(scores), name = "softmax")
  }

  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    val inputs = Array.tabulate(Width)(i => s"x$i")
    // After a shuffle, the rows come in another order in each run.
    val table = spark
      .range(Rows.toLong)
      .repartition(8)
      .selectExpr(inputs.toSeq.map(name => s"hash(id, '$name') / 2e9 as $name"): _*)
      .selectExpr("*", "int(x0 * x1 > 0) as label")
    val moxie = new MoxieEstimator()
      .setNetwork(network)
      .setNumWorkers(4)
      .setBatchSize(10000)
      .setEpochs(1)
      .setLearningRate(0.05)
    val assembler = new VectorAssembler().setInputCols(inputs).setOutputCol("features")
    val pipeline = new Pipeline().setStages(Array(assembler, moxie))
    def prefix(folder: String) = s"$folder/stages/1_${moxie.uid}/model"
    def weights(folder: String) = Files.readAllBytes(Path.of(s"${prefix(folder)}-0000.params"))

    killing(spark, "calm", victim = 0)(pipeline.fit(table)).save("calm")
    killing(spark, "training", victim = 200)(pipeline.fit(table)).save("disturbed")
    report("same_weights", weights("calm").sameElements(weights("disturbed")))

    val scoring =
      PipelineModel.load("disturbed").transform(table).select("features", "output", "label")
    val rows = killing(spark, "scoring", victim = 6)(scoring.collect())
    val predictor = new Predictor(prefix("disturbed"), Vector(DataDesc("data", Shape(1, Width))))
    val differences = rows.grouped(1000).flatMap { batch =>
      def column(i: Int) = batch.flatMap(_.getAs[Features](i).toArray).map(_.toFloat)
      predictor.predict(Vector(column(0))).head.lazyZip(column(1)).map((a, b) => (a - b).abs)
    }
    report("rows", rows.length)
    report("distinct_rows", rows.iterator.map(_.getAs[Features](0).toArray.toSeq).distinct.size)
    report("largest_difference", differences.reduce(math.max(_, _)))
    report("correct", rows.count(row => row.getAs[Features](1).argmax == row.getInt(2)))
    spark.stop()
  }
}
