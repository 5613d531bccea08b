import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.Context;
import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Initializer;
import ai.moxie.javaapi.Layer;
import ai.moxie.javaapi.Layers;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Trainer;
import java.util.Map;

/** The job that job.cc describes. */
public class Job {
  /** Runs on the device that DEVICE names. */
  public static void main(String[] args) {
    Context context = "gpu".equals(System.getenv("DEVICE")) ? Context.gpu() : Context.cpu();
    Map<String, NDArray> arrays = NDArray.load("data.params");
    NDArray data = arrays.get("data");
    Initializer zeros = Initializer.uniform(0);

    Module module = Module.builder(Symbol.load("net-symbol.json")).contexts(context).build();
    DataIter batches = DataIter.of(data, arrays.get("label"), 8, false);
    module.fit(batches).initializer(zeros).optimizer(Optimizer.sgd(0.01, 0)).epochs(1).run();
    module.saveCheckpoint("module", 0);

    Layer net = Layers.dense(3).initialize(zeros, Map.of("device", context));
    Trainer trainer = new Trainer(net, Optimizer.sgd(0.01, 0));
    NDArray rows = data.asInContext(context);
    Autograd.record(() -> net.forward(rows)).backward();
    trainer.step(3);
    net.export("layers", 0);
  }
}
