import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import java.util.Random;

/** Trains an MLP with Deep Java Library's MXNet engine, and prints each epoch's loss. */
final class Mlp {
  private static final Random RANDOM = new Random(1);

  private Mlp() {}

  private static NDArray drawn(NDManager manager, Shape shape, DataType dtype) {
    float[] values = new float[(int) shape.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = RANDOM.nextFloat() - 0.5f;
    }
    return manager.create(values, shape).toType(dtype, false);
  }

  public static void main(String[] args) throws Exception {
    Engine engine = Engine.getEngine("MXNet");
    Loss loss = Loss.softmaxCrossEntropyLoss();
    Optimizer adam = Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.02f)).build();
    var config =
        new DefaultTrainingConfig(loss)
            .optOptimizer(adam)
            .optInitializer(Mlp::drawn, Parameter.Type.WEIGHT);
    try (Model model = engine.newModel("mlp", engine.defaultDevice())) {
      model.setBlock(
          new SequentialBlock()
              .add(Linear.builder().setUnits(16).build())
              .add(Activation::relu)
              .add(Linear.builder().setUnits(4).build()));
      NDArray data = drawn(model.getNDManager(), new Shape(256, 4), DataType.FLOAT32);
      NDArray labels = data.argMax(1);
      var dataset =
          new ArrayDataset.Builder().setData(data).optLabels(labels).setSampling(32, false).build();
      try (Trainer trainer = model.newTrainer(config)) {
        trainer.initialize(new Shape(32, 4));
        for (int epoch = 0; epoch < 6; epoch++) {
          EasyTrain.fit(trainer, 1, dataset, null);
          NDList scores = trainer.evaluate(new NDList(data));
          System.out.println("epoch " + loss.evaluate(new NDList(labels), scores).getFloat());
        }
      }
    }
  }
}
