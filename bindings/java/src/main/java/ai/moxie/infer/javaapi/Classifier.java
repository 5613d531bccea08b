package ai.moxie.infer.javaapi;

import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataDesc;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.ResourceScope;
import ai.moxie.javaapi.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Names the classes with the highest scores in a model's first output. The names are the lines of
 * PREFIX-synset.txt, or else of the synset.txt beside the model.
 */
public class Classifier implements AutoCloseable {
  private final Synset synset;
  private final Predictor predictor;

  /** Loads a checkpoint as a {@link Predictor} does, and its class names. */
  public Classifier(
      String modelPathPrefix,
      Iterable<DataDesc> inputDescriptors,
      Iterable<Context> contexts,
      int epoch) {
    synset = new Synset(modelPathPrefix);
    predictor = new Predictor(modelPathPrefix, inputDescriptors, contexts, epoch);
    Shape scores = predictor.outputShapes().get(0);
    if (scores.drop(1).count() != synset.names.size()) {
      predictor.close();
      throw new IllegalArgumentException(
          synset.file
              + " names "
              + synset.names.size()
              + " classes, but the model's output has the shape "
              + scores);
    }
  }

  /** Returns the predictor underneath. */
  public final Predictor predictor() {
    return predictor;
  }

  /** Returns the names of the classes, in the model's order. */
  public List<String> classNames() {
    return synset.names;
  }

  /** Takes a flat row for each input, of one example, and returns its best classes, best first. */
  public List<Classification> classify(float[][] input, int topK) {
    return only(rank(predictor.predict(input)[0], topK));
  }

  /** Likewise for doubles. */
  public List<Classification> classify(double[][] input, int topK) {
    try (NDArray scores = NDArray.of(predictor.predict(input)[0])) {
      return only(rank(scores.toArray(), topK));
    }
  }

  /** Takes an array for each input, and returns the best classes of each example in the batch. */
  @SuppressWarnings("try")
  public List<List<Classification>> classifyWithNDArray(Iterable<NDArray> input, int topK) {
    List<NDArray> arrays = Predictor.listOf(input);
    try (ResourceScope scope = new ResourceScope()) {
      return rank(predictor.predictWithNDArray(arrays).get(0).toArray(), topK);
    }
  }

  private static List<Classification> only(List<List<Classification>> examples) {
    if (examples.size() != 1) {
      throw new IllegalArgumentException(
          "expected one example, found " + examples.size() + "; classifyWithNDArray takes batches");
    }
    return examples.get(0);
  }

  final List<List<Classification>> rank(float[] scores, int topK) {
    int classes = synset.names.size();
    List<List<Classification>> examples = new ArrayList<>();
    for (int row = 0; row < scores.length / classes; row++) {
      int first = row * classes;
      examples.add(
          Ranking.best(
              IntStream.range(0, classes)
                  .mapToObj(i -> new Classification(synset.name(i), scores[first + i])),
              topK));
    }
    return examples;
  }

  /** Frees the weights now. */
  @Override
  public void close() {
    predictor.close();
  }
}
