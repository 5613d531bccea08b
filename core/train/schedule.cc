#include "train/schedule.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/text.h"

namespace moxie {
namespace {

// An attribute that only some kinds of schedule have.
struct Particular {
  std::string_view name;
  std::array<std::string_view, 2> required_by;
  std::array<std::string_view, 2> optional_for;
};

constexpr Particular kParticulars[] = {
    {"step", {"factor", "multifactor"}, {"inverse"}},
    {"factor", {}, {"factor", "multifactor"}},
    {"stop_factor_lr", {}, {"factor"}},
    {"max_update", {"poly", "cosine"}},
    {"final_lr", {}, {"poly", "cosine"}},
    {"pwr", {"inverse"}, {"poly"}},
    {"gamma", {}, {"inverse"}},
};

}  // namespace

void RateSchedule::declare(Schema& schema) {
  schema.attribute("lr_scheduler", kind_, "How the learning rate falls.")
      .choices({"constant", "cosine", "factor", "inverse", "multifactor", "poly"});
  schema.attribute("step", steps_, "The updates after which it falls, or their period.")
      .at_least(1);
  schema.attribute("factor", factor_, "What each fall multiplies it by.").range(0, 1);
  schema.attribute("stop_factor_lr", least_rate_, "It falls no lower.").at_least(0);
  schema.attribute("max_update", last_update_, "The update that reaches final_lr.").at_least(1);
  schema.attribute("pwr", power_, "The exponent.").at_least(0);
  schema.attribute("gamma", gamma_, "What each period adds to the base of the divisor.")
      .at_least(0);
  schema.attribute("final_lr", final_rate_, "The rate from max_update on.").at_least(0);
  schema.attribute("warmup_steps", warmup_steps_, "The update that ends the warm-up.").at_least(0);
  schema.attribute("warmup_begin_lr", warmup_rate_, "Where the warm-up starts.").at_least(0);
  schema.attribute("warmup_mode", warmup_mode_, "Whether the rate rises during the warm-up.")
      .choices({"constant", "linear"});
  schema.attribute("begin_num_update", earlier_updates_, "The updates of an earlier run.")
      .at_least(0);
}

void RateSchedule::check(const AttributeMap& given) const {
  for (const auto& [name, required_by, optional_for] : kParticulars) {
    const bool is_required = std::ranges::count(required_by, kind_) > 0;
    const bool applies = is_required || std::ranges::count(optional_for, kind_) > 0;
    MOXIE_REQUIRE(applies || !given.contains(name), ErrorKind::kValue,
                  "{} is not an option of lr_scheduler {}", quoted(name), quoted(kind_));
    MOXIE_REQUIRE(!is_required || given.contains(name), ErrorKind::kValue,
                  "lr_scheduler {} needs the option {}", quoted(kind_), quoted(name));
  }
  const auto is_whole = [](double step) { return std::isfinite(step) && step == std::trunc(step); };
  MOXIE_REQUIRE(!given.contains("step") ||
                    (!steps_.empty() && std::ranges::all_of(steps_, is_whole) &&
                     std::ranges::adjacent_find(steps_, std::greater_equal()) == steps_.end()),
                ErrorKind::kValue, "expected increasing whole numbers for 'step', found ({})",
                fmt::join(steps_, ", "));
  MOXIE_REQUIRE(kind_ == "multifactor" || steps_.size() <= 1, ErrorKind::kValue,
                "expected one number for 'step' of lr_scheduler {}, found {}", quoted(kind_),
                steps_.size());
  MOXIE_REQUIRE(last_update_ == 0 || last_update_ > warmup_steps_, ErrorKind::kValue,
                "expected max_update above warmup_steps, found {} and {}", last_update_,
                warmup_steps_);
}

double RateSchedule::rate(double base_rate, int64_t update) const {
  const double number = static_cast<double>(earlier_updates_) + update;
  if (number < warmup_steps_) {
    return std::lerp(warmup_rate_, base_rate,
                     warmup_mode_ == "linear" ? number / warmup_steps_ : 0);
  }
  if (kind_ == "constant") return base_rate;
  const double falls = std::floor((number - 1) / (steps_.empty() ? 1 : steps_[0]));
  if (kind_ == "inverse") return base_rate / std::pow(1 + gamma_ * falls, power_);
  if (kind_ == "factor") {
    return std::max(base_rate * std::pow(factor_, falls), std::min(least_rate_, base_rate));
  }
  if (kind_ == "multifactor") {
    return base_rate * std::pow(factor_, std::ranges::lower_bound(steps_, number) - steps_.begin());
  }
  const double done = std::min((number - warmup_steps_) / (last_update_ - warmup_steps_), 1.0);
  return std::lerp(
      final_rate_, base_rate,
      kind_ == "poly" ? std::pow(1 - done, power_) : (1 + std::cos(std::numbers::pi * done)) / 2);
}

}  // namespace moxie
