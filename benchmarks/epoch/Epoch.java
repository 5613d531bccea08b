import ai.moxie.javaapi.DataIter;
import ai.moxie.javaapi.Metric;
import ai.moxie.javaapi.Module;
import ai.moxie.javaapi.NDArray;
import ai.moxie.javaapi.Optimizer;
import ai.moxie.javaapi.Symbol;
import java.util.Map;

/** The training that the README describes. */
public class Epoch {
  private static long started;

  private static void report() {
    long now = System.nanoTime();
    System.out.println((now - started) / 1e9);
    started = now;
  }

  public static void main(String[] args) {
    Map<String, NDArray> arrays = NDArray.load(args[1]);
    DataIter batches = DataIter.of(arrays.get("data"), arrays.get("label"), 64, true);
    Module module = new Module(Symbol.load(args[0]));
    started = System.nanoTime();
    module
        .fit(batches)
        .optimizer(Optimizer.adam(0.001))
        .metrics(Metric.accuracy())
        .epochs(Integer.parseInt(args[2]))
        .onEpoch(end -> report())
        .run();
  }
}
