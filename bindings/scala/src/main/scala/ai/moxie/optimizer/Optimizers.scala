package ai.moxie.optimizer

import ai.moxie.LRScheduler

/** Gradient descent, with momentum. */
class SGD(val learningRate: Float = 0.01f, momentum: Float = 0, wd: Float = 0.0001f,
    clipGradient: Float = 0, lrScheduler: LRScheduler = null)
    extends BuiltinOptimizer("sgd", learningRate, wd, clipGradient, lrScheduler,
      Map("momentum" -> momentum))

/** Nesterov's accelerated gradient. */
class NAG(val learningRate: Float = 0.01f, momentum: Float = 0, wd: Float = 0.0001f,
    clipGradient: Float = 0, lrScheduler: LRScheduler = null)
    extends BuiltinOptimizer("nag", learningRate, wd, clipGradient, lrScheduler,
      Map("momentum" -> momentum))

/** Adam. A `decayFactor` other than 1 is not implemented. */
class Adam(val learningRate: Float = 0.002f, beta1: Float = 0.9f, beta2: Float = 0.999f,
    epsilon: Float = 1e-8f, decayFactor: Float = 1, wd: Float = 0, clipGradient: Float = 0,
    lrScheduler: LRScheduler = null)
    extends BuiltinOptimizer("adam", learningRate, wd, clipGradient, lrScheduler,
      Map("beta1" -> beta1, "beta2" -> beta2, "epsilon" -> epsilon)) {
  if (decayFactor != 1)
    throw new UnsupportedOperationException(
      s"Adam's decayFactor of $decayFactor is not implemented")
}

/** The centered form of RMSProp, with the momentum `gamma2`. */
class RMSProp(val learningRate: Float = 0.002f, rescaleGradient: Float = 1, gamma1: Float = 0.95f,
    gamma2: Float = 0.9f, wd: Float = 0, lrScheduler: LRScheduler = null, clipGradient: Float = 0)
    extends BuiltinOptimizer("rmsprop", learningRate, wd, clipGradient, lrScheduler,
      Map("centered" -> true, "gamma1" -> gamma1, "gamma2" -> gamma2, "epsilon" -> 1e-4)) {
  setRescaleGrad(rescaleGradient)
}

class AdaGrad(val learningRate: Float = 0.05f, rescaleGradient: Float = 1, epsilon: Float = 1e-8f,
    wd: Float = 0)
    extends BuiltinOptimizer("adagrad", learningRate, wd, 0, null, Map("eps" -> epsilon)) {
  setRescaleGrad(rescaleGradient)
}

class AdaDelta(rho: Float = 0.05f, rescaleGradient: Float = 1, epsilon: Float = 1e-8f,
    wd: Float = 0, clipGradient: Float = 0)
    extends BuiltinOptimizer("adadelta", 1, wd, clipGradient, null,
      Map("rho" -> rho, "epsilon" -> epsilon)) {
  setRescaleGrad(rescaleGradient)
}

/** Stochastic gradient Langevin dynamics. */
class SGLD(val learningRate: Float = 0.01f, rescaleGradient: Float = 1, wd: Float = 0.0001f,
    clipGradient: Float = 0, lrScheduler: LRScheduler = null)
    extends BuiltinOptimizer("sgld", learningRate, wd, clipGradient, lrScheduler) {
  setRescaleGrad(rescaleGradient)
}

/** Gradient descent that makes up for delayed gradients. */
class DCASGD(val learningRate: Float = 0.01f, momentum: Float = 0, lamda: Float = 0.04f,
    wd: Float = 0, clipGradient: Float = 0, lrScheduler: LRScheduler = null)
    extends BuiltinOptimizer("dcasgd", learningRate, wd, clipGradient, lrScheduler,
      Map("momentum" -> momentum, "lamda" -> lamda))
