package ai.moxie

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path, StandardCopyOption}

import scala.collection.mutable

/** Reads or writes a RecordIO file. A written one is complete once this is closed. */
class MXRecordIO(uri: String, flag: MXRecordIO.IOFlag) extends AutoCloseable {
  private var file = open()

  private def open(): AutoCloseable = flag match {
    case MXRecordIO.IORead  => javaapi.ResourceScope.detach(new javaapi.RecordReader(uri))
    case MXRecordIO.IOWrite => new javaapi.RecordWriter(uri)
  }

  private[moxie] def reader = opened(MXRecordIO.IORead).asInstanceOf[javaapi.RecordReader]
  private[moxie] def writer = opened(MXRecordIO.IOWrite).asInstanceOf[javaapi.RecordWriter]

  private def opened(needed: MXRecordIO.IOFlag) = {
    require(flag == needed, s"$uri: expected a file opened with $needed, found $flag")
    file
  }

  def close(): Unit = file.close()

  /** Starts again, which for a written file drops its records. */
  def reset(): Unit = {
    close()
    file = open()
  }

  /** The next record, or null after the last. */
  def readBytes(): Array[Byte] = reader.read()
  def writeBytes(record: Array[Byte]): Unit = writer.write(record)

  /** Likewise, for text in UTF-8. */
  def read(): String = Option(readBytes()).map(new String(_, UTF_8)).orNull
  def write(buf: String): Unit = writeBytes(buf.getBytes(UTF_8))
}

object MXRecordIO {
  sealed trait IOFlag
  case object IOWrite extends IOFlag
  case object IORead extends IOFlag
}

/** A RecordIO file with an index, each of whose lines has a key, a tab and a record's position. */
class MXIndexedRecordIO(idxPath: String, uri: String, flag: MXRecordIO.IOFlag,
    keyType: MXIndexedRecordIO.KeyType = MXIndexedRecordIO.TypeInt)
    extends MXRecordIO(uri, flag) {
  private val positions = mutable.LinkedHashMap.empty[Any, Long]

  if (flag == MXRecordIO.IORead) Files.readAllLines(Path.of(idxPath)).forEach { line =>
    line.split('\t') match {
      case Array(key, position) => positions(keyOf(key)) = position.toLong
      case _ =>
        throw new IllegalArgumentException(s"$idxPath: expected a key and a position, found $line")
    }
  }

  private def keyOf(idx: Any): Any = {
    val text = idx.toString
    require(!text.exists("\t\r\n".contains(_)), s"expected a key on one line, without a tab: $text")
    if (keyType == MXIndexedRecordIO.TypeInt) text.toInt else text
  }

  def keys(): Iterable[Any] = positions.keys.toList

  /** Goes to the record of this key. */
  def seek(idx: Any): Unit = reader.seek(positions.getOrElse(keyOf(idx),
      throw new IllegalArgumentException(s"expected a key of $idxPath, found $idx")))

  /** Where the next record will be written. */
  def tell(): Long = writer.position

  def readIdx(idx: Any): String = {
    seek(idx)
    read()
  }

  def writeIdx(idx: Any, buf: String): Unit = {
    val entry = keyOf(idx) -> tell()
    write(buf)
    positions += entry
  }

  override def close(): Unit = {
    super.close()
    if (flag == MXRecordIO.IOWrite) {
      val lines = positions.toList.map { case (key, position) => s"$key\t$position" }
      val fresh = Files.write(Path.of(s"$idxPath.partial"), Java.list(lines))
      Files.move(fresh, Path.of(idxPath), StandardCopyOption.ATOMIC_MOVE)
    }
  }

  override def reset(): Unit = {
    super.reset()
    if (flag == MXRecordIO.IOWrite) positions.clear()
  }
}

object MXIndexedRecordIO {
  sealed trait KeyType
  case object TypeInt extends KeyType
  case object TypeString extends KeyType

  /** MXNet's spelling. */
  val TyepInt: TypeInt.type = TypeInt
}
