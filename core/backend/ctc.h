#pragma once

#include "backend/primitives.h"

namespace moxie::prim {

// Connectionist temporal classification. The inputs are log-probabilities (T, N, C) and then, in
// float64, labels (N, L), the number of frames (N) and perhaps the number of labels (N). Without
// that, labels end at the first negative one, or at a 0 if that is the blank.
//
// Output 0 is the negative log-likelihood (N). There may be two more: the posterior probability of
// each class (T, N, C), and 1 for each frame (T, N, 1) that counts. All three are 0 for a sequence
// that has too few frames for its labels.
struct Ctc final : Primitive {
  int64_t blank = 0;
  bool pads_with_blank = false;
  std::string describe() const override {
    return "ctc, blank " + std::to_string(blank) + (pads_with_blank ? ", which pads" : "");
  }
};

}  // namespace moxie::prim
