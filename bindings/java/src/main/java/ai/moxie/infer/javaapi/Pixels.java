package ai.moxie.infer.javaapi;

import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.Layout;
import ai.moxie.javaapi.Shape;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.awt.image.DataBufferInt;
import java.util.List;

/** Turns images into the numbers of a network's input: RGB or grey, from 0 to 255. */
final class Pixels {
  private final int channels;
  private final int height;
  private final int width;
  private final boolean isPlanar;

  Pixels(int channels, int height, int width, boolean isPlanar) {
    if (channels != 1 && channels != 3) {
      throw new IllegalArgumentException("expected images of 1 or 3 channels, found " + channels);
    }
    this.channels = channels;
    this.height = height;
    this.width = width;
    this.isPlanar = isPlanar;
  }

  static Pixels of(List<DataDesc> inputs) {
    List<String> layouts = List.of(Layout.NCHW(), Layout.NHWC(), Layout.UNDEFINED());
    if (inputs.size() != 1
        || inputs.get(0).shape().size() != 4
        || !layouts.contains(inputs.get(0).layout())) {
      throw new IllegalArgumentException("expected one input, NCHW or NHWC, found " + inputs);
    }
    Shape shape = inputs.get(0).shape();
    return inputs.get(0).layout().equals(Layout.NHWC())
        ? new Pixels(shape.get(3), shape.get(1), shape.get(2), false)
        : new Pixels(shape.get(1), shape.get(2), shape.get(3), true);
  }

  static BufferedImage resize(BufferedImage image, int width, int height) {
    if (image == null) {
      throw new NullPointerException("expected an image, found null");
    }
    BufferedImage resized = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    Graphics2D canvas = resized.createGraphics();
    canvas.drawImage(image, 0, 0, width, height, null);
    canvas.dispose();
    return resized;
  }

  float[] batch(List<BufferedImage> images) {
    int area = Math.multiplyExact(height, width);
    float[] values = new float[Math.toIntExact((long) images.size() * channels * area)];
    int pixelStep = isPlanar ? 1 : channels;
    int channelStep = isPlanar ? area : 1;
    int first = 0;
    for (BufferedImage image : images) {
      // Drawing keeps a grey image's levels, which getRGB would brighten.
      int[] rgb =
          ((DataBufferInt) resize(image, width, height).getRaster().getDataBuffer()).getData();
      for (int i = 0; i < area; i++) {
        int red = rgb[i] >> 16 & 255;
        int green = rgb[i] >> 8 & 255;
        int blue = rgb[i] & 255;
        int at = first + i * pixelStep;
        if (channels == 1) {
          values[at] = Math.round(0.299f * red + 0.587f * green + 0.114f * blue);
        } else {
          values[at] = red;
          values[at + channelStep] = green;
          values[at + 2 * channelStep] = blue;
        }
      }
      first += channels * area;
    }
    return values;
  }
}
