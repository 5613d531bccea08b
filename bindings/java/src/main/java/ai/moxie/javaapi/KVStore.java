package ai.moxie.javaapi;

import java.util.Collections;
import java.util.List;

/** Sums arrays from several devices and workers, and hands values out to them, by key. */
public final class KVStore extends NativeResource {
  /** Decides what a push does. The arrays are closed afterwards. */
  @FunctionalInterface
  public interface UpdateRule {
    /** Changes the stored value in place, given the sum that was pushed. */
    void update(String key, NDArray sum, NDArray stored);
  }

  private Callback rule;

  /** Makes a store of type "local", "device", "dist_sync", "dist_device_sync" or "dist_async". */
  public KVStore(String type) {
    super(Kind.STORE, Native.storeCreate(type));
  }

  private static String[] repeat(String key, List<NDArray> arrays) {
    return Options.strings(Collections.nCopies(arrays.size(), key));
  }

  /** Adds a key, with a copy of the array. */
  public void init(String key, NDArray value) {
    Native.storeInit(this, new String[] {key}, new NativeResource[] {value});
  }

  /** Sums the arrays. The sum goes to the update rule or, without one, becomes the key's value. */
  public void push(String key, List<NDArray> values) {
    Native.storePush(this, repeat(key, values), toArray(values));
  }

  /** Copies the key's value into each array. */
  public void pull(String key, List<NDArray> into) {
    Native.storePull(this, repeat(key, into), toArray(into));
  }

  /** Sets what later pushes do. */
  public synchronized void setUpdateRule(UpdateRule updateRule) {
    Callback next = own(new Callback(new Updates(updateRule)));
    Native.storeSetUpdater(this, next);
    if (rule != null) {
      rule.close();
    }
    rule = next;
  }

  /** Has later pushes apply the optimizer, which is the only rule that "dist_async" takes. */
  public void setOptimizer(Optimizer optimizer) {
    Native.storeSetOptimizer(this, optimizer);
  }

  /** Has gradients sent as "bf16", as "2bit" with this threshold, or with "none" as they are. */
  public void setGradientCompression(String type, double threshold) {
    String[] keys = {"type", "threshold"};
    Native.storeSetCompression(this, keys, new String[] {type, Double.toString(threshold)});
  }

  /** Leaves one of the library's iterators only this worker's part of each batch of all workers. */
  public DataIter shard(DataIter batches) {
    if (!(batches instanceof BuiltinIter)) {
      throw new IllegalArgumentException("expected one of the library's iterators to shard");
    }
    Native.iteratorShard((BuiltinIter) batches, rank(), numWorkers());
    return batches;
  }

  /** Returns the type that the store was made with. */
  public String type() {
    return Native.storeType(this);
  }

  /** Returns this process's number among the workers. */
  public int rank() {
    return Native.storeRank(this);
  }

  /** Returns the number of workers. */
  public int numWorkers() {
    return Native.storeSize(this);
  }

  /** Waits until all workers have come here. */
  public void barrier() {
    Native.storeBarrier(this);
  }

  /** Called from data.cc. */
  private static final class Updates {
    private final UpdateRule rule;

    Updates(UpdateRule rule) {
      this.rule = rule;
    }

    void update(String key, long[] handles) {
      try (NDArray sum = new NDArray(handles[0]);
          NDArray stored = new NDArray(handles[1])) {
        rule.update(key, sum, stored);
      }
    }
  }
}
