package ai.moxie.spark

import java.util.{BitSet, SplittableRandom}

import ai.moxie.javaapi

/** Each cpu(i) has random numbers of its own. A thread that has one to itself therefore draws the
  * same ones whatever else the process is doing, and leaves those of the user's code alone.
  */
private object PrivateDevice {
  private val FirstId = 1 << 20
  private val taken = new BitSet

  def seeded[A](seed: Long)(body: javaapi.Context => A): A = {
    val slot = taken.synchronized {
      val free = taken.nextClearBit(0)
      taken.set(free)
      free
    }
    try {
      val device = javaapi.Context.cpu(FirstId + slot)
      javaapi.Moxie.seed(new SplittableRandom(seed).nextInt(), device)
      body(device)
    } finally taken.synchronized(taken.clear(slot))
  }
}
