package moxietests

import java.io.File

import ai.moxie.MXRecordIO.{IORead, IOWrite}
import ai.moxie._

class RecordSuite extends Suite {
  test("records come back as they were written") {
    val records = List(Array.tabulate(256)(_.toByte), Array.empty[Byte])
    val writer = new MXRecordIO(file("a.rec"), IOWrite)
    writer.write("dropped")
    writer.reset()
    records.foreach(writer.writeBytes)
    assertFails("expected a file opened with IORead")(writer.read())
    writer.close()
    writer.close()
    assertFails("has been closed")(writer.write("late"))

    val reader = new MXRecordIO(file("a.rec"), IORead)
    for (_ <- 1 to 2) {
      for (record <- records) assert(reader.readBytes().sameElements(record))
      assert(reader.read() == null)
      reader.reset()
    }
    reader.close()
  }

  test("an index finds records by their keys") {
    def open(flag: MXRecordIO.IOFlag) =
      new MXIndexedRecordIO(file("a.idx"), file("a.rec"), flag, MXIndexedRecordIO.TypeString)
    val writer = open(IOWrite)
    for (key <- List("x", "y z")) writer.writeIdx(key, key * 2)
    assertFails("without a tab")(writer.writeIdx("a\tb", ""))
    writer.close()

    val reader = open(IORead)
    assert(reader.keys() == List("x", "y z"))
    assert(reader.readIdx("y z") == "y zy z" && reader.readIdx("x") == "xx")
    assertFails("found w")(reader.seek("w"))
    reader.close()
  }

  test("a file that cannot be read or completed is an error") {
    assertFails("text.rec")(new MXRecordIO(write("text.rec", "no records here"), IORead).read())
    val writer = new MXRecordIO(file("a.rec"), IOWrite)
    assert(new File(file("a.rec"), "in the way").mkdirs())
    assertFails("a.rec")(writer.close())
  }
}
