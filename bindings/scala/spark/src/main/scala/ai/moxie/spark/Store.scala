package ai.moxie.spark

import java.io.IOException
import java.util.UUID

import scala.util.Using

import org.apache.hadoop.fs.{FileAlreadyExistsException, Path}
import org.apache.spark.sql.SparkSession

/** Whole files, on any file system that the session knows. */
private final class Store(spark: SparkSession) {
  private val settings = spark.sessionState.newHadoopConf()

  def read(name: String): Array[Byte] = {
    val path = new Path(name)
    val system = path.getFileSystem(settings)
    val size = system.getFileStatus(path).getLen
    if (size > Store.MostBytes)
      throw new IOException(s"$name: expected at most ${Store.MostBytes} bytes, found $size")
    Using.resource(system.open(path))(_.readAllBytes())
  }

  def write(name: String, contents: Array[Byte]): Unit = {
    val path = new Path(name)
    Using.resource(path.getFileSystem(settings).create(path))(_.write(contents))
  }

  /** Fills a folder under another name, so that a failure leaves what was there before. */
  def writeFolder(name: String, replaces: Boolean)(fill: String => Unit): Unit = {
    val system = new Path(name).getFileSystem(settings)
    val path = system.makeQualified(new Path(name))
    val exists = system.exists(path)
    if (exists && !replaces)
      throw new FileAlreadyExistsException(s"$name exists; write.overwrite().save replaces it")
    val tag = UUID.randomUUID
    val (fresh, old) = (path.suffix(s".new-$tag"), path.suffix(s".old-$tag"))
    def move(from: Path, to: Path): Unit =
      if (!system.rename(from, to)) throw new IOException(s"cannot rename $from to $to")
    try {
      fill(fresh.toString)
      if (exists) move(path, old)
      move(fresh, path)
      system.delete(old, true)
    } finally {
      if (system.exists(old) && !system.exists(path)) move(old, path)
      system.delete(fresh, true)
    }
  }
}

private object Store {

  /** What fits an array of the JVM. */
  private val MostBytes = Int.MaxValue - 8

  /** Names the files in what goes wrong with their contents. */
  def blaming[A](name: String)(body: => A): A =
    try body
    catch {
      case error: RuntimeException =>
        throw new IOException(s"cannot load $name: ${error.getMessage}", error)
    }
}
