package ai.moxie.javaapi;

import java.util.Map;

/** The usual layers. {@link Layer#create} has the rest, and all options. */
public final class Layers {
  private Layers() {}

  /** Returns a layer that runs these in order. */
  public static Layer sequential(Layer... layers) {
    Layer sequence = Layer.create("Sequential", Map.of());
    for (Layer layer : layers) {
      sequence.addChild("", layer);
    }
    return sequence;
  }

  /** Returns a fully connected layer. */
  public static Layer dense(int units) {
    return dense(units, "None");
  }

  /** Returns one with an activation, such as "relu". */
  public static Layer dense(int units, String activation) {
    return Layer.create("Dense", Map.of("units", units, "activation", activation));
  }

  /** Returns a convolution of images with a square kernel. */
  public static Layer conv2d(int channels, int kernelSize, int stride, int padding) {
    return Layer.create(
        "Conv2D",
        Map.of(
            "channels",
            channels,
            "kernel_size",
            kernelSize,
            "strides",
            stride,
            "padding",
            padding));
  }

  /** Returns the maximum of square windows that do not overlap. */
  public static Layer maxPool2d(int size) {
    return Layer.create("MaxPool2D", Map.of("pool_size", size));
  }

  /** Returns the mean of such windows. */
  public static Layer avgPool2d(int size) {
    return Layer.create("AvgPool2D", Map.of("pool_size", size));
  }

  /** Returns the mean of each channel of an image. */
  public static Layer globalAvgPool2d() {
    return Layer.create("GlobalAvgPool2D", Map.of());
  }

  /** Returns a normalization of each channel over the batch. */
  public static Layer batchNorm() {
    return Layer.create("BatchNorm", Map.of());
  }

  /** Returns a normalization along the last axis. */
  public static Layer layerNorm() {
    return Layer.create("LayerNorm", Map.of());
  }

  /** Returns a layer that drops this share of its input in training. */
  public static Layer dropout(double rate) {
    return Layer.create("Dropout", Map.of("rate", rate));
  }

  /** Returns a table with a vector for each of {@code count} indices. */
  public static Layer embedding(int count, int size) {
    return Layer.create("Embedding", Map.of("input_dim", count, "output_dim", size));
  }

  /** Returns a layer that makes each example a vector. */
  public static Layer flatten() {
    return Layer.create("Flatten", Map.of());
  }

  /** Returns an activation, such as "relu" or "tanh". */
  public static Layer activation(String name) {
    return Layer.create("Activation", Map.of("activation", name));
  }

  /** Returns stacked LSTMs, for sequences of shape (steps, batch, features). */
  public static Layer lstm(int hiddenSize, int layers) {
    return Layer.create("LSTM", Map.of("hidden_size", hiddenSize, "num_layers", layers));
  }

  /** Returns stacked GRUs, for such sequences. */
  public static Layer gru(int hiddenSize, int layers) {
    return Layer.create("GRU", Map.of("hidden_size", hiddenSize, "num_layers", layers));
  }
}
