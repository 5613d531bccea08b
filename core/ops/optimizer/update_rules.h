// The arithmetic of optimizers, shared by the update operators and by Module. It is elementwise
// code: call it inside `fuse`. Each rule returns the new weight, and then the new state.
#pragma once

#include "base/attributes.h"
#include "ops/primitives/elementwise.h"

namespace moxie {

// The rate and the scale are Values where they must change without compiling anything.
struct StepTerms {
  Term learning_rate;
  Term gradient_scale;
  double weight_decay = 0;
  double gradient_limit = -1;  // none if negative
};

struct AdamDecay {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  void declare(Schema& schema);
};

Values sgd_rule(const Value& weight, const Value& gradient, const StepTerms& terms);

Values momentum_rule(const Value& weight, const Value& gradient, const Value& velocity,
                     double momentum, const StepTerms& terms);

// Correcting the bias of the two averages is left to the learning rate.
Values adam_rule(const Value& weight, const Value& gradient, const Value& mean,
                 const Value& variance, const AdamDecay& decay, const StepTerms& terms);

}  // namespace moxie
