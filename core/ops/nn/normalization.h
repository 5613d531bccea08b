// What the layers that divide by a standard deviation share.
#pragma once

#include "ops/value.h"

namespace moxie {

// (x - mean) * inverse_deviation * gamma + beta. All have the rank and the dtype of x.
struct Normalization {
  Value x;
  Value gamma;
  Value beta;
  Dims axes;  // those that each mean is taken over
  Value mean;
  Value variance;
  Value inverse_deviation;
  bool centers = true;  // otherwise the mean is taken for 0, and there is no beta

  // How many elements share a mean.
  double count() const { return static_cast<double>(x.shape().permuted(axes).product()); }

  // Finds the statistics of x and normalizes by them.
  Value by_own_statistics(double eps);
  // The same for a batch norm along axis 1, as one primitive where the device has one for it.
  // `data` is x before it was widened, and the result may have its dtype.
  Value by_batch_statistics(double eps, const Value& data);
  // Normalizes by `mean` and `variance`, in the form that folds into the layer before.
  Value by_given_statistics(double eps);

 private:
  Value by_composite(double eps);
  Values gradient(const Value& g) const;
};

}  // namespace moxie
