package ai.moxie.javaapi;

import java.lang.ref.Cleaner;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The collector sees a few bytes of each array, and so has no reason to run. This runs it whenever
 * native memory has grown by half, or by 256 MiB if that is more.
 */
final class NativeMemory {
  static final Cleaner CLEANER = Cleaner.create();
  static final Set<NativeResource.State> OPEN = ConcurrentHashMap.newKeySet();

  private static final long LEAST_GROWTH = 256L << 20;

  private static volatile long limit = LEAST_GROWTH;

  private NativeMemory() {}

  static void relieve() {
    long live = Native.liveBytes();
    if (live > limit) {
      collect();
    } else if (limitFor(live) < limit) {
      limit = limitFor(live);
    }
  }

  private static long limitFor(long live) {
    return live + Math.max(LEAST_GROWTH, live / 2);
  }

  private static synchronized void collect() {
    if (Native.liveBytes() <= limit) {
      return;
    }
    System.gc();
    // The cleaner's thread would do this too, but on a busy machine it falls ever further behind.
    OPEN.forEach(NativeResource.State::freeIfUnreachable);
    limit = limitFor(Native.liveBytes());
  }
}
