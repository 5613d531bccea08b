package ai.moxie

/** Gradients of code that runs on arrays. The modes belong to the thread.
  * {{{
  * x.attachGrad()
  * Autograd.record(x * x).backward()
  * x.grad
  * }}}
  */
object Autograd {

  /** Runs the code in training mode, and remembers the operators that it calls. */
  def record[A](body: => A): A = javaapi.Autograd.record(() => body)

  /** Runs the code in inference mode, and remembers nothing of it. */
  def pause[A](body: => A): A = javaapi.Autograd.pause(() => body)

  def isRecording: Boolean = javaapi.Autograd.isRecording
  def isTraining: Boolean = javaapi.Autograd.isTraining

  /** Fills the attached gradients, from one gradient for each head, or else from ones. */
  def backward(heads: Seq[NDArray], headGrads: Seq[NDArray] = Nil, retainGraph: Boolean = false,
      isTrain: Boolean = true): Unit =
    javaapi.Autograd.backward(Java.arrays(heads), Java.arrays(headGrads), retainGraph, isTrain)

  /** The gradients of the heads' sum. With `createGraph`, they can be differentiated in turn. */
  def grad(heads: Seq[NDArray], variables: Seq[NDArray], createGraph: Boolean = false)
      : IndexedSeq[NDArray] =
    NDArray.all(javaapi.Autograd.grad(Java.arrays(heads), Java.arrays(variables), createGraph))
}
