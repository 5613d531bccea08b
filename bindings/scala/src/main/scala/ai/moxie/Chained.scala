package ai.moxie

/** A builder, whose setters return it. */
private[moxie] trait Chained {
  protected final def set(change: => Unit): this.type = {
    change
    this
  }
}
