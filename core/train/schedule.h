// How the learning rate changes with the number of updates.
#pragma once

#include "base/attributes.h"

namespace moxie {

// Its attributes are among those of every optimizer.
class RateSchedule {
 public:
  void declare(Schema& schema);
  // Throws unless the attributes that were given suit the kind of schedule, and each other.
  void check(const AttributeMap& given) const;

  // The first update is number 1.
  double rate(double base_rate, int64_t update) const;

 private:
  std::string kind_ = "constant";
  std::vector<double> steps_;
  double factor_ = 1;
  double least_rate_ = 1e-8;
  int64_t last_update_ = 0;
  double power_ = 2;
  double gamma_ = 0.9;
  double final_rate_ = 0;
  int64_t warmup_steps_ = 0;
  double warmup_rate_ = 0;
  std::string warmup_mode_ = "linear";
  int64_t earlier_updates_ = 0;
};

}  // namespace moxie
