import ai.moxie._
import ai.moxie.infer.{ImageClassifier, ObjectDetector}

/** Prints what an SSD finds in a photo: each object's class, score, and edges in pixels. */
object DetectObjects {
  def main(args: Array[String]): Unit = args match {
    case Array(prefix, epoch, side, file) =>
      val input = DataDesc("data", Shape(1, 3, side.toInt, side.toInt), layout = Layout.NCHW)
      val detector = new ObjectDetector(prefix, Vector(input), epoch = Some(epoch.toInt))
      val photo = ImageClassifier.loadImageFromFile(file)
      val extents = Array(photo.getWidth, photo.getHeight, photo.getWidth, photo.getHeight)
      for ((name, values) <- detector.imageObjectDetect(photo, topK = Some(10)).head) {
        val edges = values.tail.zip(extents).map { case (share, extent) => (share * extent).round }
        println(s"$name ${values.head} ${edges.mkString(" ")}")
      }
    case _ =>
      Console.err.println("usage: scala DetectObjects.scala PREFIX EPOCH SIDE PHOTO")
      sys.exit(2)
  }
}
