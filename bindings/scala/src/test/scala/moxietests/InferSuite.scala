package moxietests

import java.awt.image.BufferedImage
import java.io.{File, FileInputStream}
import javax.imageio.ImageIO

import ai.moxie._
import ai.moxie.infer._
import ai.moxie.nn.{CustomLayer, Layer, Trainer}

class InferSuite extends Suite {
  private val pixel = IndexedSeq(DataDesc("data", Shape(1, 3, 1, 1), DType.Float32, Layout.NCHW))

  private def photo() = {
    val image = new BufferedImage(4, 2, BufferedImage.TYPE_INT_RGB)
    image.setRGB(0, 0, 4, 2, Array.fill(8)(0x020301), 0, 4)
    ImageIO.write(image, "png", new File(file("photo.png")))
    file("photo.png")
  }

  private def save(make: Symbol => Symbol) = {
    Model.saveCheckpoint(file("net"), 0, make(Symbol.Variable("data")), Map("unused" -> vector(0)),
      Map.empty)
    write("synset.txt", "red\ngreen\nblue\n")
    file("net")
  }

  test("predictors and classifiers") {
    val prefix = save(Symbol.Flatten("flat")(_)())
    val predictor = ResourceScope.using()(new Predictor(prefix, pixel))
    assert(predictor.predict(IndexedSeq(Array(1f, 2f, 3f))).head.toList == List(1, 2, 3))
    assert(predictor.predict(IndexedSeq(Array.fill(6)(0.5))).head.toList == List.fill(6)(0.5))
    assert(predictor.predictWithNDArray(IndexedSeq(NDArray.ones(2, 3, 1, 1))).head == NDArray.ones(
      2, 3))
    assert(predictor.outputShapes == List("flat_output" -> Shape(1, 3)))
    assertFails("int[]")(predictor.predict(IndexedSeq(Array(1, 2, 3))))

    val classifier = new ImageClassifier(prefix, pixel, contexts = Context.cpu(), epoch = Some(0))
    val image = ImageClassifier.loadImageFromFile(photo())
    assert(classifier.classifyImage(image) == List(List("red" -> 2, "green" -> 3, "blue" -> 1)))
    assert(classifier.classifyImageBatch(List(image, image), Some(1)) ==
      List.fill(2)(List("green" -> 3)))
    assert(classifier.classify(IndexedSeq(Array(1.0, 2, 3)), Some(2)) == List("blue" -> 3,
      "green" -> 2))
    val planes = ImageClassifier.bufferedImageToPixels(ImageClassifier.reshapeImage(image, 1, 1),
      Shape(1, 3, 1, 1))
    assert(classifier.classifyWithNDArray(IndexedSeq(planes), Some(1)) == List(List("green" -> 3)))
  }

  test("a detector") {
    // The one row holds the colours, and then the colours plus 10.
    val prefix = save { data =>
      val flat = Symbol.api.Reshape(Some(data), Some(Shape(0, 1, 3)))
      Symbol.api.concat(Array(flat, flat + 10), 2, Some(2))
    }
    val found = new ObjectDetector(prefix, pixel).imageObjectDetect(
      ImageClassifier.loadImageFromFile(photo()))
    assert(found.head.map { case (name, values) => name -> values.toList } ==
      List("blue" -> List(3, 1, 12, 13, 11)))
  }

  test("images") {
    val image = Image.imRead(photo())
    assert(image.shape == Shape(2, 4, 3) && image.dtype == DType.UInt8)
    val stream = new FileInputStream(photo())
    try assertClose(Image.fixedCrop(Image.imDecode(stream, to_rgb = false), 1, 1, 1, 1), 1, 3, 2)
    finally stream.close()
    assert(Image.imResize(image, 3, 5).shape == Shape(5, 3, 3))
    assert(Image.copyMakeBorder(image, 1, 0, 0, 2).shape == Shape(3, 6, 3))
    val drawn = Image.toImage(image)
    Image.drawBoundingBox(drawn, Array(Map("xmin" -> 0, "xmax" -> 1, "ymin" -> 0, "ymax" -> 1)))
    assert(drawn.getRGB(0, 0) == 0xffff0000)
  }

  test("a layer of one's own trains, compiled or not, and is served") {
    class Shifted extends CustomLayer {
      private val inner = child("inner", Layer.dense(2))
      parameter("shift", "shape" -> Shape(1, 2), "init" -> "ones")

      def compute[T <: Tensor[T]](inputs: IndexedSeq[T], parameters: Map[String, T]): Seq[T] =
        List(inner(inputs.head).op("tanh")() * 4 + parameters("shift"))
    }
    val (data, labels) = points
    val net = new Shifted().initialize()
    val (loss, trainer) =
      (Layer.softmaxCrossEntropyLoss(), new Trainer(net, new optimizer.Adam(0.1f)))
    for (step <- 1 to 40) {
      if (step == 20) net.compile()
      Autograd.record(loss(net(NDArray.identity(data)), labels)).backward()
      trainer.step(100)
    }
    assert(NDArray.mean(loss(net(data), labels)).toScalar < 0.1)
    assert(net.parameters.keySet == Set("shift", "inner.weight", "inner.bias"))
    net.saveCheckpoint(file("net"))
    val served =
      new Predictor(file("net"), IndexedSeq(DataDesc("data", data.shape))).predictWithNDArray(
        IndexedSeq(data))
    assertClose(served.head, net(data).toFloat64Array.toVector: _*)
  }
}
