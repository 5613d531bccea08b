import ai.moxie.javaapi.DataBatch;
import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Iterators;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.Moxie;
import ai.moxie.javaapi.Symbol;

/** Trains the network of `moxie train`, with its defaults. Arguments: DATA ROWS PREFIX SEED. */
public class SameAsCli {
  public static void main(String[] args) {
    DataBatch all =
        Iterators.mnistIter()
            .image(args[0] + "/train-images-idx3-ubyte.gz")
            .label(args[0] + "/train-labels-idx1-ubyte.gz")
            .batchSize(Integer.parseInt(args[1]))
            .shuffle(false)
            .open()
            .nextBatch();
    Moxie.seed(Integer.parseInt(args[3]));
    Module module = new Module(Symbol.load(args[2] + "-symbol.json"));
    module.fit(DataIter.of(all.data().get(0), all.labels().get(0), 32, true)).epochs(2).run();
    module.saveCheckpoint("jvm", 2);
  }
}
