package ai.moxie

import ai.moxie.io.MXDataIter

/** The iterators that read files. Besides their own attributes, they take data_name ("data") and
  * label_name ("label").
  */
object IO {
  type IterCreateFunc = Map[String, String] => DataIter
  type PackCreateFunc = Map[String, String] => DataPack

  def MNISTIter: IterCreateFunc = createIterator("MNISTIter", _)
  def CSVIter: IterCreateFunc = createIterator("CSVIter", _)
  def ImageRecordIter: IterCreateFunc = createIterator("ImageRecordIter", _)

  def MNISTPack: PackCreateFunc = createMXDataPack("MNISTIter", _)
  def CSVPack: PackCreateFunc = createMXDataPack("CSVIter", _)
  def ImageRecodePack: PackCreateFunc = createMXDataPack("ImageRecordIter", _)

  def createIterator(iterName: String, params: Map[String, String]): DataIter =
    new MXDataIter(iterName, params)

  def createMXDataPack(iterName: String, params: Map[String, String]): DataPack = new DataPack {
    def iterator: DataIter = createIterator(iterName, params)
  }
}
