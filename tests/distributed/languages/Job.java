import ai.moxie.javaapi.Autograd;
import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Initializer;
import ai.moxie.javaapi.KVStore;
import ai.moxie.javaapi.Layer;
import ai.moxie.javaapi.Layers;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Symbol;
import ai.moxie.javaapi.Trainer;
import java.util.List;
import java.util.Map;

/** The job that job.cc describes. */
public class Job {
  /** Runs as one of the two workers. */
  public static void main(String[] args) {
    KVStore store = new KVStore("dist_sync");
    Map<String, NDArray> arrays = NDArray.load("data.params");
    NDArray data = arrays.get("data");
    store.setGradientCompression("bf16", 0.5);

    Moxie.seed(7);
    DataIter batches = store.shard(DataIter.of(data, arrays.get("label"), 8, false));
    Module module = new Module(Symbol.load("net-symbol.json")).setKVStore(store);
    module.fit(batches).optimizer(Optimizer.sgd(0.0625, 0.875)).epochs(2).run();
    module.saveCheckpoint("module" + store.rank(), 0);

    Layer net = Layers.dense(3);
    net.initialize(Initializer.xavier());
    Trainer trainer = new Trainer(net, Optimizer.sgd(0.01, 0)).setKVStore(store);
    Autograd.record(() -> net.forward(data.slice(0, store.rank() + 1))).backward();
    trainer.step(3);
    net.export("layers" + store.rank(), 0);

    KVStore shards = new KVStore("dist_async");
    NDArray value = arrays.get("label").slice(1, 2);
    shards.init("w", value);
    shards.setOptimizer(Optimizer.sgd(0.25, 0));
    shards.push("w", List.of(value));
    shards.barrier();
    shards.pull("w", List.of(value));
    System.out.println("value " + value.toArray()[0]);
  }
}
