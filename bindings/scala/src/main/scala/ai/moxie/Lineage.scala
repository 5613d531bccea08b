package ai.moxie

import java.lang.ref.WeakReference

import scala.annotation.tailrec

/** The arrays that one was computed from, for `disposeDeps`. It keeps none of them alive. */
private[moxie] final class Lineage(array: javaapi.NDArray, inputs: List[Lineage])
    extends WeakReference(array) {
  // A loop such as `x = x + 1` would otherwise grow for ever. What is cut off is left to the collector.
  private val parents = inputs.filter(_.depth < Lineage.MostSteps)
  private val depth: Int = parents.foldLeft(0)((deepest, parent) => deepest.max(parent.depth + 1))

  def disposeAncestors(except: List[Lineage]): Unit =
    (Lineage.closure(parents) -- Lineage.closure(except)).foreach(each =>
      Option(each.get).foreach(_.close()))
}

private object Lineage {
  private val MostSteps = 1000

  @tailrec
  private def closure(waiting: List[Lineage], seen: Set[Lineage] = Set.empty): Set[Lineage] =
    waiting match {
      case Nil                        => seen
      case next :: rest if seen(next) => closure(rest, seen)
      case next :: rest               => closure(next.parents ::: rest, seen + next)
    }
}
