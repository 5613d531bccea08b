package ai.moxie;

import static ai.moxie.Checks.assertFails;
import static ai.moxie.Checks.assertValues;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import ai.moxie.infer.javaapi.ImageClassifier;
import ai.moxie.infer.javaapi.ObjectDetector;
import ai.moxie.infer.javaapi.ObjectDetectorOutput;
import ai.moxie.javaapi.DType;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Image;
import ai.moxie.javaapi.MoxieException;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VisionTest {
  private static final List<DataDesc> PLANES = List.of(new DataDesc("data", Shape.of(1, 3, 2, 2)));
  private static final Class<IllegalArgumentException> REFUSAL = IllegalArgumentException.class;

  @TempDir private Path folder;

  private static BufferedImage row(int... colours) {
    BufferedImage image = new BufferedImage(colours.length, 1, BufferedImage.TYPE_3BYTE_BGR);
    image.setRGB(0, 0, colours.length, 1, colours, 0, colours.length);
    return image;
  }

  private String meanColour(long... axes) {
    return Checks.save(folder, Ops.mean(Symbol.variable("data")).axis(axes).get(), Map.of());
  }

  private void writeSynset(String text) throws IOException {
    Files.writeString(folder.resolve("synset.txt"), text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"red\ngrün\nblue", "\uFEFFred\r\ngrün\r\nblue\r\n\r\n"})
  void classifiesImagesAndArrays(String synset) throws IOException {
    writeSynset(synset);
    ImageClassifier classifier = new ImageClassifier(meanColour(2, 3), PLANES, List.of(), 0);
    assertEquals(
        "[[red 3.0, grün 2.0], [blue 9.0, red 0.0]]",
        classifier.classifyImageBatch(List.of(row(0x030201), row(9, 9, 9)), 2).toString());
    assertEquals(3, classifier.classifyImage(row(0), 100).get(0).size());
    assertEquals(List.of(), classifier.classifyImageBatch(List.of(), 1));
    float[] planes = {0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0};
    assertEquals("[grün 2.5]", classifier.classify(new float[][] {planes}, 1).toString());
    assertEquals("[red 0.0]", classifier.classify(new double[1][12], 1).toString());
    assertEquals(
        "[[grün 2.5]]",
        classifier.classifyWithNDArray(List.of(NDArray.of(planes, 1, 3, 2, 2)), 1).toString());
    assertFails(REFUSAL, "one example", () -> classifier.classify(new float[1][24], 1));

    DataDesc interleaved = new DataDesc("data", Shape.of(1, 4, 2, 3), DType.UINT8, "NHWC");
    assertEquals(
        "[[grün 5.0]]",
        new ImageClassifier(meanColour(1, 2), List.of(interleaved), List.of(), 0)
            .classifyImage(row(0x010502), 1)
            .toString());
  }

  @Test
  void classNamesMustFitTheModel() throws IOException {
    String prefix = meanColour(2, 3);
    Runnable load = () -> new ImageClassifier(prefix, PLANES, List.of(), 0);
    assertFails(UncheckedIOException.class, "synset.txt", load::run);
    writeSynset("red\n\nblue\n");
    assertFails(REFUSAL, "line 2", load::run);
    writeSynset("red\nblue\n");
    assertFails(REFUSAL, "names 2 classes", load::run);
    Files.writeString(folder.resolve("net-synset.txt"), "r\ng\nb\n");
    assertEquals(
        List.of("r", "g", "b"), new ImageClassifier(prefix, PLANES, List.of(), 0).classNames());
  }

  @Test
  void detectorsDropEmptyRowsAndSortTheRest() throws IOException {
    writeSynset("cat\ndog\n");
    assertFails(REFUSAL, "(1,3)", () -> new ObjectDetector(meanColour(2, 3), PLANES, List.of(), 0));
    // The image's brightness is added to every number, the class too.
    Symbol level = Ops.mean(Symbol.variable("data")).axis(1, 2, 3).get();
    Symbol rows = Ops.reshape(level).shape(-1, 1, 1).get().add(Symbol.variable("rows"));
    float[] table = {0, .5f, 1, 2, 3, 4, -1, .9f, 0, 0, 0, 0, 1, .75f, .1f, .2f, .3f, .4f};
    String prefix = Checks.save(folder, rows, Map.of("arg:rows", NDArray.of(table, 1, 3, 6)));
    ObjectDetector detector = new ObjectDetector(prefix, PLANES, List.of(), 0);

    ObjectDetectorOutput best = detector.imageObjectDetect(row(0), 1).get(0).get(0);
    assertEquals("dog", best.getClassName());
    assertEquals(
        List.of(.75f, .1f, .2f, .3f, .4f),
        List.of(
            best.getProbability(), best.getXMin(), best.getYMin(), best.getXMax(), best.getYMax()));
    String both = "[dog 0.75 [0.1, 0.2, 0.3, 0.4], cat 0.5 [1.0, 2.0, 3.0, 4.0]]";
    assertEquals(
        List.of(both, both).toString(),
        detector.imageBatchObjectDetect(List.of(row(0), row(0)), 5).toString());
    assertEquals(
        List.of(both).toString(),
        detector.objectDetectWithNDArray(List.of(NDArray.zeros(1, 3, 2, 2)), 5).toString());
    assertFails(REFUSAL, "gave class 2", () -> detector.imageObjectDetect(row(0x010101), 1));
  }

  @Test
  void imagesGoBetweenFilesArraysAndJava() throws IOException {
    Path file = folder.resolve("two.png");
    ImageIO.write(row(0xff0203, 0x040506), "png", file.toFile());
    NDArray image = Image.imRead(file.toString());
    assertEquals(NDArray.of(new float[] {255, 2, 3, 4, 5, 6}, 1, 2, 3), image);
    assertValues(Image.imDecode(Files.readAllBytes(file), 1, false), 3, 2, 255, 6, 5, 4);
    try (InputStream stream = Files.newInputStream(file)) {
      assertEquals(image, Image.imDecode(stream));
    }
    assertEquals(Shape.of(1, 2, 1), Image.imRead(file.toString(), 0, true).shape());
    assertEquals(Shape.of(5, 7, 3), Image.imResize(image, 7, 5).shape());
    assertValues(Image.fixedCrop(Image.imResize(image, 4, 3, 0), 2, 1, 1, 2), 4, 5, 6, 4, 5, 6);
    assertEquals(
        0xff00ff02, Image.toImage(NDArray.of(new float[] {-4, 300, 1.6f}, 1, 1, 3)).getRGB(0, 0));

    BufferedImage loaded = ObjectDetector.loadInputBatch(List.of(file.toString())).get(0);
    assertValues(
        ObjectDetector.bufferedImageToPixels(loaded, Shape.of(1, 3, 1, 2)), 255, 4, 2, 5, 3, 6);
    BufferedImage grey = new BufferedImage(1, 1, BufferedImage.TYPE_BYTE_GRAY);
    grey.getRaster().setSample(0, 0, 0, 100);
    assertValues(ObjectDetector.bufferedImageToPixels(grey, Shape.of(1, 1, 1)), 100);

    assertFails(
        REFUSAL, "(3,2,1)", () -> ObjectDetector.bufferedImageToPixels(loaded, Shape.of(3, 2, 1)));
    assertFails(REFUSAL, "2x1 at 1,0", () -> Image.fixedCrop(image, 1, 0, 2, 1));
    assertFails(
        MoxieException.class, "none.jpg", () -> ObjectDetector.loadImageFromFile("none.jpg"));
    assertFails(MoxieException.class, "JPEG", () -> Image.imDecode(new byte[] {1, 2, 3}));
  }

  @Test
  void boxesAreDrawnAsOutlines() {
    // No names, because -Xcheck:jni warns about the JDK's own font code.
    BufferedImage image = ObjectDetector.reshapeImage(row(0), 90, 90);
    Map<String, Integer> box = Map.of("xmin", 10, "xmax", 80, "ymin", 20, "ymax", 70);
    Image.drawBoundingBox(image, List.of(box), null);
    assertNotEquals(0xff000000, image.getRGB(80, 70));
    assertEquals(0xff000000, image.getRGB(60, 60));
    assertFails(REFUSAL, "xmin", () -> Image.drawBoundingBox(image, List.of(Map.of()), null));
  }
}
