import ai.moxie._
import ai.moxie.infer.ImageClassifier

/** Prints the three best classes of each photo. The class names are in synset.txt beside the model.
  */
object ClassifyImages {
  def main(args: Array[String]): Unit = args.toList match {
    case prefix :: epoch :: side :: photos if photos.nonEmpty =>
      val input = DataDesc("data", Shape(1, 3, side.toInt, side.toInt), layout = Layout.NCHW)
      val classifier = new ImageClassifier(prefix, Vector(input), epoch = Some(epoch.toInt))
      val results = classifier.classifyImageBatch(ImageClassifier.loadInputBatch(photos), Some(3))
      for ((photo, classes) <- photos.zip(results)) println(s"$photo: ${classes.mkString(" ")}")
    case _ =>
      Console.err.println("usage: scala ClassifyImages.scala PREFIX EPOCH SIDE PHOTO...")
      sys.exit(2)
  }
}
