package ai.moxie.infer.javaapi;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds objects with a model such as SSD, whose first output has rows of class, score, xmin, ymin,
 * xmax and ymax. A row of class -1 is no object. Images and class names are treated as by an {@link
 * ImageClassifier}.
 */
public class ObjectDetector implements AutoCloseable {
  private static final int COLUMNS = 6;

  private final Synset synset;
  private final Pixels pixels;
  private final Predictor predictor;
  private final int valuesPerImage;

  /** Loads a checkpoint as a {@link Predictor} does, and its class names. */
  public ObjectDetector(
      String modelPathPrefix,
      Iterable<DataDesc> inputDescriptors,
      Iterable<Context> contexts,
      int epoch) {
    synset = new Synset(modelPathPrefix);
    pixels = Pixels.of(Predictor.listOf(inputDescriptors));
    predictor = new Predictor(modelPathPrefix, inputDescriptors, contexts, epoch);
    Shape rows = predictor.outputShapes().get(0);
    if (rows.size() != 3 || rows.extent(2) != COLUMNS) {
      predictor.close();
      throw new IllegalArgumentException(
          modelPathPrefix + ": expected a first output of shape (batch,objects,6), found " + rows);
    }
    valuesPerImage = rows.drop(1).product();
  }

  /** Returns the predictor underneath. */
  public final Predictor predictor() {
    return predictor;
  }

  /** Returns a list of one item, which has the image's likeliest objects, best first. */
  public List<List<ObjectDetectorOutput>> imageObjectDetect(BufferedImage image, int topK) {
    return imageBatchObjectDetect(List.of(image), topK);
  }

  /** Returns the likeliest objects of each image. */
  public List<List<ObjectDetectorOutput>> imageBatchObjectDetect(
      Iterable<BufferedImage> images, int topK) {
    float[][] input = {pixels.batch(Predictor.listOf(images))};
    return input[0].length == 0 ? List.of() : rank(predictor.predict(input)[0], topK);
  }

  /** Likewise for a list of one array, which holds a batch of images. */
  @SuppressWarnings("try")
  public List<List<ObjectDetectorOutput>> objectDetectWithNDArray(
      Iterable<NDArray> input, int topK) {
    List<NDArray> arrays = Predictor.listOf(input);
    try (ResourceScope scope = new ResourceScope()) {
      return rank(predictor.predictWithNDArray(arrays).get(0).toArray(), topK);
    }
  }

  private List<List<ObjectDetectorOutput>> rank(float[] rows, int topK) {
    List<List<ObjectDetectorOutput>> images = new ArrayList<>();
    for (int first = 0; first < rows.length; first += valuesPerImage) {
      Stream.Builder<ObjectDetectorOutput> found = Stream.builder();
      for (int at = first; at < first + valuesPerImage; at += COLUMNS) {
        if (rows[at] >= 0) {
          float[] values = Arrays.copyOfRange(rows, at + 1, at + COLUMNS);
          found.add(new ObjectDetectorOutput(synset.name((int) rows[at]), values));
        }
      }
      images.add(Ranking.best(found.build(), topK));
    }
    return images;
  }

  /** Frees the weights now. */
  @Override
  public void close() {
    predictor.close();
  }

  /** The same as {@link ImageClassifier#loadImageFromFile}. */
  public static BufferedImage loadImageFromFile(String path) {
    return ImageClassifier.loadImageFromFile(path);
  }

  /** The same as {@link ImageClassifier#loadInputBatch}. */
  public static List<BufferedImage> loadInputBatch(Iterable<String> paths) {
    return ImageClassifier.loadInputBatch(paths);
  }

  /** The same as {@link ImageClassifier#reshapeImage}. */
  public static BufferedImage reshapeImage(BufferedImage image, int width, int height) {
    return ImageClassifier.reshapeImage(image, width, height);
  }

  /** The same as {@link ImageClassifier#bufferedImageToPixels}. */
  public static NDArray bufferedImageToPixels(BufferedImage image, Shape shape) {
    return ImageClassifier.bufferedImageToPixels(image, shape);
  }
}
