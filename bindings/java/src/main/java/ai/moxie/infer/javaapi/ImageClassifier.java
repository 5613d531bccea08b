package ai.moxie.infer.javaapi;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Image;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Shape;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.List;

/**
 * Classifies images. They are stretched to the input's size, and given to the model as RGB or grey
 * from 0 to 255, with no mean removed.
 */
public class ImageClassifier extends Classifier {
  private final Pixels pixels;

  /** Loads a {@link Classifier} of one input, whose layout is NCHW or NHWC. */
  public ImageClassifier(
      String modelPathPrefix,
      Iterable<DataDesc> inputDescriptors,
      Iterable<Context> contexts,
      int epoch) {
    super(modelPathPrefix, inputDescriptors, contexts, epoch);
    pixels = Pixels.of(Predictor.listOf(inputDescriptors));
  }

  /** Returns a list of one item, which has the image's best classes, best first. */
  public List<List<Classification>> classifyImage(BufferedImage image, int topK) {
    return classifyImageBatch(List.of(image), topK);
  }

  /** Returns the best classes of each image. */
  public List<List<Classification>> classifyImageBatch(Iterable<BufferedImage> images, int topK) {
    return rank(scores(images), topK);
  }

  /** Returns the score of every class in the model's order, for one image after another. */
  public float[] scores(Iterable<BufferedImage> images) {
    float[][] input = {pixels.batch(Predictor.listOf(images))};
    return input[0].length == 0 ? new float[0] : predictor().predict(input)[0];
  }

  /** Reads a JPEG or PNG file, and turns it upright. */
  public static BufferedImage loadImageFromFile(String path) {
    try (NDArray image = Image.imRead(path)) {
      return Image.toImage(image);
    }
  }

  /** Reads several such files. */
  public static List<BufferedImage> loadInputBatch(Iterable<String> paths) {
    List<BufferedImage> images = new ArrayList<>();
    paths.forEach(path -> images.add(loadImageFromFile(path)));
    return images;
  }

  /** Stretches an image to another size, by taking the nearest pixels. */
  public static BufferedImage reshapeImage(BufferedImage image, int width, int height) {
    return Pixels.resize(image, width, height);
  }

  /**
   * Returns an image's planes of red, green and blue, or of grey, as floats from 0 to 255.
   *
   * @param shape (channels, height, width), perhaps after a 1, in the image's own size
   */
  public static NDArray bufferedImageToPixels(BufferedImage image, Shape shape) {
    int height = image.getHeight();
    int width = image.getWidth();
    int channels = shape.size() < 3 ? 3 : shape.get(-3);
    if (!shape.equals(Shape.of(channels, height, width))
        && !shape.equals(Shape.of(1, channels, height, width))) {
      throw new IllegalArgumentException(
          "expected the shape " + Shape.of(1, 3, height, width) + " of the image, found " + shape);
    }
    return new NDArray(
        new Pixels(channels, height, width, true).batch(List.of(image)), shape, null);
  }
}
