package ai.moxie.javaapi;

import java.util.Map;

/** The time and memory of each operator and kernel, in all threads. */
public final class Profiler {
  private Profiler() {}

  /** Runs the code, writes a trace that Perfetto opens, and returns tables of time and memory. */
  public static String profile(String tracePath, Runnable code) {
    configure(Map.of("filename", tracePath));
    tables(true);
    setRunning(true);
    try {
      code.run();
    } finally {
      dump(true);
    }
    return tables(true);
  }

  /** Sets options such as "filename". Those that are not given go back to their defaults. */
  public static void configure(Map<String, ?> options) {
    Options texts = new Options(options);
    Native.profilerConfigure(texts.keys, texts.values);
  }

  /** Starts or stops. Stopping writes the trace. */
  public static void setRunning(boolean running) {
    Native.profilerRun(running);
  }

  /** Writes the trace. If it is finished, this also stops, and the next run begins a new one. */
  public static void dump(boolean finished) {
    Native.profilerDump(finished);
  }

  /** Returns the tables, and may then clear them. */
  public static String tables(boolean clear) {
    return Native.profilerTables(clear);
  }
}
