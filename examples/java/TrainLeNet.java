import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Iterators;
import ai.moxie.javaapi.Metric;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.Ops;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Shape;
import ai.moxie.javaapi.Symbol;
import java.util.Locale;

/** Trains LeNet on the four .gz files of Fashion-MNIST, which scripts/fetch-fashion-mnist gets. */
public class TrainLeNet {
  private static final double FIRST_RATE = 0.002;
  private static final double DECAY = 0.65;

  private static Symbol block(Symbol input, int number, int filters) {
    Symbol features = Ops.convolution(input, Shape.of(5, 5), filters).name("conv" + number).get();
    return Ops.pooling(Ops.relu(features).get()).poolType("max").kernel(2, 2).stride(2, 2).get();
  }

  private static Symbol lenet() {
    Symbol features = block(block(Symbol.variable("data"), 1, 20), 2, 50);
    Symbol hidden = Ops.relu(Ops.fullyConnected(features, 500).name("fc1").get()).get();
    Symbol scores = Ops.fullyConnected(hidden, 10).name("fc2").get();
    return Ops.softmaxOutput(scores).name("softmax").get();
  }

  private static DataIter images(String stem, boolean shuffle) {
    return Iterators.mnistIter()
        .image(stem + "-images-idx3-ubyte.gz")
        .label(stem + "-labels-idx1-ubyte.gz")
        .batchSize(64)
        .shuffle(shuffle)
        .lastBatchHandle("pad")
        .open();
  }

  public static void main(String[] args) {
    if (args.length != 3) {
      System.err.println("usage: java TrainLeNet.java DATA_FOLDER OUTPUT_PREFIX EPOCHS");
      System.exit(2);
    }
    int epochs = Integer.parseInt(args[2]);
    Moxie.seed(0);
    Optimizer adam = Optimizer.adam(FIRST_RATE);
    try (Module module = new Module(lenet())) {
      module
          .fit(images(args[0] + "/train", true))
          .optimizer(adam)
          .metrics(Metric.accuracy())
          .epochs(epochs)
          .onEpoch(System.out::println)
          .onEpoch(end -> module.saveCheckpoint(args[1], end.epoch() + 1))
          .onEpoch(end -> adam.setLearningRate(adam.learningRate() * DECAY))
          .run();
      double accuracy = module.score(images(args[0] + "/t10k", false), Metric.accuracy());
      System.out.printf(Locale.ROOT, "test accuracy %.4f%n", accuracy);
    }
  }
}
