package ai.moxie.javaapi;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Images as arrays of shape (height, width, channels). Decoding gives uint8, turned upright. */
public final class Image {
  private static final int BOX_LINE_WIDTH = 3;
  private static final float HUE_STEP = 0.618f;

  private Image() {}

  /** Reads a JPEG or PNG file as RGB. */
  public static NDArray imRead(String filename) {
    return imRead(filename, 1, true);
  }

  /**
   * Reads a JPEG or PNG file.
   *
   * @param flag 0 for one channel of grey, and 1 for three of colour
   * @param toRgb false for BGR
   */
  public static NDArray imRead(String filename, int flag, boolean toRgb) {
    return call(
        "_cvimread", List.of(), Map.of("filename", filename, "flag", flag, "to_rgb", toRgb));
  }

  /** Decodes the bytes of a JPEG or PNG file as RGB. */
  public static NDArray imDecode(byte[] bytes) {
    return imDecode(bytes, 1, true);
  }

  /** Decodes the bytes of a JPEG or PNG file, with the options of {@link #imRead}. */
  public static NDArray imDecode(byte[] bytes, int flag, boolean toRgb) {
    if (bytes.length == 0) {
      throw new MoxieException("expected a JPEG or PNG image, found no bytes");
    }
    try (NDArray file = NDArray.of(bytes)) {
      return call("_cvimdecode", List.of(file), Map.of("flag", flag, "to_rgb", toRgb));
    }
  }

  /** Decodes the rest of a stream as RGB, and leaves it open. */
  public static NDArray imDecode(InputStream stream) {
    return imDecode(stream, 1, true);
  }

  /** Decodes the rest of a stream, with the options of {@link #imRead}, and leaves it open. */
  public static NDArray imDecode(InputStream stream, int flag, boolean toRgb) {
    try {
      return imDecode(stream.readAllBytes(), flag, toRgb);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Returns the image in another size, interpolated bilinearly. */
  public static NDArray imResize(NDArray image, int width, int height) {
    return imResize(image, width, height, null);
  }

  /**
   * Returns the image in another size.
   *
   * @param interpolation 0 for nearest, 1 or null for bilinear, 2 for bicubic, 3 for area
   */
  public static NDArray imResize(NDArray image, int width, int height, Integer interpolation) {
    Map<String, Object> attributes = new HashMap<>(Map.of("w", width, "h", height));
    attributes.put("interp", interpolation);
    return call("_cvimresize", List.of(image), attributes);
  }

  /** Returns a copy of a rectangle, which must lie inside the image. */
  public static NDArray fixedCrop(NDArray image, int left, int top, int width, int height) {
    Shape shape = shapeOf(image);
    if (Math.min(left, top) < 0
        || Math.min(width, height) < 1
        || width > shape.extent(1) - left
        || height > shape.extent(0) - top) {
      throw new IllegalArgumentException(
          "expected a rectangle inside an image of shape "
              + shape
              + ", found "
              + width
              + "x"
              + height
              + " at "
              + left
              + ","
              + top);
    }
    return call(
        "slice",
        List.of(image),
        Map.of("begin", Shape.of(top, left), "end", Shape.of(top + height, left + width)));
  }

  /** Converts a grey or RGB image. Its numbers are rounded, and limited to 0 to 255. */
  public static BufferedImage toImage(NDArray image) {
    Shape shape = shapeOf(image);
    int channels = shape.get(2);
    if (channels != 1 && channels != 3) {
      throw new IllegalArgumentException("expected 1 or 3 channels last, found " + shape);
    }
    float[] values = image.toArray();
    int[] pixels = new int[values.length / channels];
    for (int i = 0; i < pixels.length; i++) {
      for (int colour = 0; colour < 3; colour++) {
        int level = Math.round(values[i * channels + colour % channels]);
        pixels[i] = pixels[i] << Byte.SIZE | Math.max(0, Math.min(255, level));
      }
    }
    int width = shape.get(1);
    BufferedImage result = new BufferedImage(width, shape.get(0), BufferedImage.TYPE_INT_RGB);
    result.setRGB(0, 0, width, shape.get(0), pixels, 0, width);
    return result;
  }

  /**
   * Draws boxes onto an image, each in a colour of its own.
   *
   * @param boxes each has xmin, xmax, ymin and ymax, in pixels
   * @param names one for each box, or null for none
   */
  public static void drawBoundingBox(
      BufferedImage image, List<Map<String, Integer>> boxes, List<String> names) {
    if (names != null && names.size() != boxes.size()) {
      throw new IllegalArgumentException(
          "expected a name for each of the " + boxes.size() + " boxes, found " + names.size());
    }
    Graphics2D canvas = image.createGraphics();
    try {
      canvas.setStroke(new BasicStroke(BOX_LINE_WIDTH));
      for (int i = 0; i < boxes.size(); i++) {
        Map<String, Integer> box = boxes.get(i);
        int left = edge(box, "xmin");
        int top = edge(box, "ymin");
        canvas.setColor(Color.getHSBColor(i * HUE_STEP, 1, 1));
        canvas.drawRect(left, top, edge(box, "xmax") - left, edge(box, "ymax") - top);
        if (names != null) {
          int baseline = top + BOX_LINE_WIDTH + canvas.getFontMetrics().getAscent();
          canvas.drawString(names.get(i), left + BOX_LINE_WIDTH, baseline);
        }
      }
    } finally {
      canvas.dispose();
    }
  }

  private static int edge(Map<String, Integer> box, String name) {
    if (box.get(name) == null) {
      throw new IllegalArgumentException("expected a box with " + name + ", found " + box);
    }
    return box.get(name);
  }

  private static Shape shapeOf(NDArray image) {
    Shape shape = image.shape();
    if (shape.size() != 3) {
      throw new IllegalArgumentException("expected (height,width,channels), found " + shape);
    }
    return shape;
  }

  private static NDArray call(String op, List<NDArray> inputs, Map<String, ?> attributes) {
    return NDArray.invoke(op, inputs, attributes, List.of()).get(0);
  }
}
