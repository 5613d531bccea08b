package ai.moxie

/** The time and memory of each operator and kernel, in all threads. */
object Profiler {

  /** Runs the code, writes a trace that Perfetto opens, and gives tables of time and memory. */
  def profile(tracePath: String)(body: => Any): String =
    javaapi.Profiler.profile(tracePath, () => { val _ = body })

  /** Options that are not given go back to their defaults. */
  def profilerSetConfig(kwargs: Map[String, String]): Unit =
    javaapi.Profiler.configure(Java.map(kwargs))

  /** "run" or "stop". Stopping writes the trace. */
  def profilerSetState(state: String = "stop"): Unit = {
    require(state == "run" || state == "stop", s"expected the state run or stop, found $state")
    javaapi.Profiler.setRunning(state == "run")
  }

  def dumpProfile(finished: Int = 1): Unit = javaapi.Profiler.dump(finished != 0)
}
