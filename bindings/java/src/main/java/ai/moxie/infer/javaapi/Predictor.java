package ai.moxie.infer.javaapi;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.TrainedModel;
import java.util.ArrayList;
import java.util.List;

/**
 * Computes the outputs of a checkpoint. Any number of threads may share one, with one copy of the
 * weights, and each call may have another batch size.
 */
public class Predictor implements AutoCloseable {
  private final TrainedModel model;

  /** Loads a checkpoint on the CPU. */
  public Predictor(String modelPathPrefix, int epoch, DataDesc... inputs) {
    this(modelPathPrefix, List.of(inputs), List.of(), epoch);
  }

  /**
   * Loads PREFIX-symbol.json and PREFIX-EPOCH.params.
   *
   * @param inputDescriptors the inputs, in the order in which the methods take them
   * @param contexts the first is used; without any, that is the CPU with all its cores
   */
  public Predictor(
      String modelPathPrefix,
      Iterable<DataDesc> inputDescriptors,
      Iterable<Context> contexts,
      int epoch) {
    model =
        TrainedModel.load(
            modelPathPrefix,
            epoch,
            listOf(inputDescriptors),
            listOf(contexts).stream().findFirst().orElse(null));
  }

  static <T> List<T> listOf(Iterable<T> items) {
    List<T> list = new ArrayList<>();
    items.forEach(list::add);
    return list;
  }

  /** Returns the inputs as they were described. */
  public List<DataDesc> inputs() {
    return model.inputs();
  }

  /** Returns the outputs' shapes for inputs of the described shapes. */
  public List<Shape> outputShapes() {
    return model.outputShapes();
  }

  /** Takes one flat row for each input, with its whole batch, and returns one for each output. */
  public float[][] predict(float[][] input) {
    return model.predict(input);
  }

  /** Likewise for doubles. */
  public double[][] predict(double[][] input) {
    return model.predict(input);
  }

  /**
   * Likewise for lists.
   *
   * @param <T> Float or Double
   */
  @SuppressWarnings("unchecked")
  public <T extends Number> List<List<T>> predict(List<List<T>> input) {
    double[][] rows =
        input.stream()
            .map(row -> row.stream().mapToDouble(Number::doubleValue).toArray())
            .toArray(double[][]::new);
    double[][] outputs = predict(rows);
    Number example = input.get(0).get(0);
    if (!(example instanceof Float || example instanceof Double)) {
      throw new IllegalArgumentException("expected Floats or Doubles, found " + example.getClass());
    }
    List<List<T>> lists = new ArrayList<>();
    for (double[] output : outputs) {
      List<Number> list = new ArrayList<>(output.length);
      for (double value : output) {
        list.add(example instanceof Float ? (Number) (float) value : (Number) value);
      }
      lists.add((List<T>) list);
    }
    return lists;
  }

  /** Takes an array for each input, and returns a new one for each output. */
  public List<NDArray> predictWithNDArray(Iterable<NDArray> input) {
    return model.predict(listOf(input));
  }

  /** Frees the weights now, which a ResourceScope or the collector would otherwise do. */
  @Override
  public void close() {
    model.close();
  }
}
