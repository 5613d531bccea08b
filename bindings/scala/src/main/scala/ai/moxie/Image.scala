package ai.moxie

import java.awt.image.BufferedImage
import java.io.InputStream

/** Images as arrays of shape (height, width, channels). Decoding JPEG and PNG gives uint8, turned
  * upright. A `flag` of 0 asks for grey, and a `to_rgb` of false for BGR.
  */
object Image {
  def imRead(filename: String, flag: Option[Int] = None, to_rgb: Option[Boolean] = None,
      out: Option[NDArray] = None): NDArray =
    Calls.typed("_cvimread", "filename flag to_rgb", out)(filename, flag, to_rgb).get

  def imDecode(buf: Array[Byte], flag: Int, to_rgb: Boolean, out: Option[NDArray]): NDArray =
    ResourceScope.using() {
      val image = NDArray.of(javaapi.Image.imDecode(buf, flag, to_rgb))
      out.fold(image)(image.copyTo(_))
    }

  /** Decodes the rest of a stream, and leaves it open. */
  def imDecode(inputStream: InputStream, flag: Int = 1, to_rgb: Boolean = true,
      out: Option[NDArray] = None): NDArray =
    imDecode(inputStream.readAllBytes(), flag, to_rgb, out)

  /** The image in another size. `interp` is 0 for nearest, 1 for bilinear, 2 for bicubic or 3 for
    * area.
    */
  def imResize(src: NDArray, w: Int, h: Int, interp: Option[Int] = None,
      out: Option[NDArray] = None): NDArray =
    Calls.typed("_cvimresize", "src w h interp", out)(src, w, h, interp).get

  def copyMakeBorder(src: NDArray, top: Int, bot: Int, left: Int, right: Int,
      typeOf: Option[Int] = None, value: Option[Double] = None, values: Option[Any] = None,
      out: Option[NDArray] = None): NDArray = Calls
    .typed("_cvcopyMakeBorder", "src top bot left right type value values", out)(src, top, bot,
      left, right, typeOf, value, values)
    .get

  /** A copy of a rectangle, which must lie inside the image. */
  def fixedCrop(src: NDArray, x0: Int, y0: Int, w: Int, h: Int): NDArray =
    NDArray.of(javaapi.Image.fixedCrop(src.peer, x0, y0, w, h))

  def toImage(src: NDArray): BufferedImage = javaapi.Image.toImage(src.peer)

  /** Draws boxes, each of which has xmin, xmax, ymin and ymax in pixels. */
  def drawBoundingBox(src: BufferedImage, coordinate: Array[Map[String, Int]],
      names: Option[Array[String]] = None): Unit = {
    val boxes =
      coordinate.toVector.map(box => Java.map(box.map { case (edge, at) => edge -> Int.box(at) }))
    javaapi.Image.drawBoundingBox(src, Java.list(boxes),
      names.map(all => Java.list(all.toVector)).orNull)
  }
}
