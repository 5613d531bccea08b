import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Initializer;
import ai.moxie.javaapi.Layer;
import ai.moxie.javaapi.Layers;
import ai.moxie.javaapi.Losses;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Trainer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The job that job.c describes. */
public class Job {
  private static final int EPOCHS = 2;
  private static final int LAYER_BATCH = 25;

  private static void trainModule(NDArray data, NDArray labels, String name) {
    Moxie.seed(7);
    DataIter batches = DataIter.of(data, labels, 32, true);
    Module module = new Module(Symbol.load("net-symbol.json"));
    module.fit(batches).optimizer(Optimizer.sgd(0.0625, 0.875)).epochs(EPOCHS).run();
    module.saveCheckpoint(name + "-module", EPOCHS);
  }

  private static void trainLayers(NDArray data, NDArray labels, String name) {
    Moxie.seed(7);
    Layer features =
        Layer.create("Conv2D", Map.of("channels", 4, "kernel_size", 3, "activation", "relu"));
    Layer net =
        Layers.sequential(features, Layers.maxPool2d(2), Layers.flatten(), Layers.dense(10));
    net.initialize(Initializer.xavier());
    Layer loss = Losses.softmaxCrossEntropy();
    Trainer trainer = new Trainer(net, Optimizer.adam(0.015625));
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
      for (int row = 0; row < data.shape().get(0); row += LAYER_BATCH) {
        NDArray images = data.slice(row, row + LAYER_BATCH);
        NDArray classes = labels.slice(row, row + LAYER_BATCH);
        Autograd.record(() -> loss.forward(net.forward(images), classes)).backward();
        trainer.step(LAYER_BATCH);
      }
    }
    net.export(name + "-layers", EPOCHS);
  }

  public static void main(String[] args) {
    Map<String, NDArray> arrays = NDArray.load("data.params");
    if (args[0].equals("train")) {
      trainModule(arrays.get("data"), arrays.get("label"), args[1]);
      trainLayers(arrays.get("data"), arrays.get("label"), args[1]);
      return;
    }
    Map<String, NDArray> outputs = new LinkedHashMap<>();
    for (String prefix : List.of(args).subList(2, args.length)) {
      Module module = new Module(Symbol.load(prefix + "-symbol.json"));
      outputs.put(prefix, module.loadCheckpoint(prefix, EPOCHS).predict(arrays.get("data")));
    }
    NDArray.save(args[1] + "-outputs.params", outputs);
  }
}
