package ai.moxie

/** Names the symbols that are made inside `withScope`. Each manager counts from 0. */
class NameManager {
  private var counts = Map.empty[String, Int].withDefaultValue(0)

  /** The name if there is one, or else the hint with its next number. */
  def get(name: Option[String], hint: String): String = name.getOrElse(synchronized {
    val count = counts(hint)
    counts += hint -> (count + 1)
    s"$hint$count"
  })

  def withScope[T](body: => T): T = NameManager.ambient.withValue(this)(body)
}

object NameManager {
  private val ambient = new Ambient(new NameManager)

  /** That of this thread's innermost scope, or else one that all threads share. */
  def current: NameManager = ambient.value
}
