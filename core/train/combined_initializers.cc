// Initializers that are made of others, or of the user's code.
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "train/conversion.h"
#include "train/initializer.h"

namespace moxie {
namespace {

constexpr size_t kLongestPattern = 1000;
constexpr int kMostDepth = 64;

int depth_around(const Initializer& inner) {
  MOXIE_REQUIRE(inner.depth() < kMostDepth, ErrorKind::kValue,
                "expected initializers nested at most {} deep, found more", kMostDepth);
  return inner.depth() + 1;
}

std::regex compile(const std::string& pattern) {
  MOXIE_REQUIRE(pattern.size() <= kLongestPattern, ErrorKind::kValue,
                "expected a pattern of at most {} bytes, found {}", kLongestPattern,
                pattern.size());
  try {
    // The second flag rules out backtracking, which could take for ever or overflow the stack.
    return std::regex(pattern, std::regex::ECMAScript | std::regex_constants::__polynomial);
  } catch (const std::regex_error& error) {
    fail(ErrorKind::kValue, "expected a regular expression, found {}: {}", moxie::quoted(pattern),
         error.what());
  }
}

class Mixed : public Initializer {
 public:
  explicit Mixed(std::vector<std::pair<std::string, InitializerPtr>> choices) {
    for (auto& [pattern, initializer] : choices) {
      depth_ = std::max(depth_, depth_around(*initializer));
      choices_.emplace_back(compile(pattern), std::move(initializer));
    }
  }

  Array fill(const Blank& blank) const override {
    for (const auto& [pattern, initializer] : choices_) {
      if (std::regex_search(blank.name, pattern, std::regex_constants::match_continuous)) {
        return initializer->fill(blank);
      }
    }
    fail(ErrorKind::kValue, "expected a name that one of the patterns matches; '.*' matches all");
  }
  int depth() const override { return depth_; }

 private:
  std::vector<std::pair<std::regex, InitializerPtr>> choices_;
  int depth_ = 1;
};

class Loading : public Initializer {
 public:
  Loading(const ArrayMap& values, InitializerPtr otherwise)
      : otherwise_(std::move(otherwise)), depth_(otherwise_ ? depth_around(*otherwise_) : 1) {
    for (const auto& [name, array] : values) values_[name] = array.clone(Device{});
  }

  Array fill(const Blank& blank) const override {
    const auto found = values_.find(blank.name);
    if (found == values_.end()) {
      MOXIE_REQUIRE(otherwise_, ErrorKind::kValue,
                    "expected a loaded value or an initializer for the rest, found neither");
      return otherwise_->fill(blank);
    }
    MOXIE_REQUIRE(found->second.shape() == blank.type.shape, ErrorKind::kValue,
                  "expected a loaded value of shape {}, found {}", blank.type.shape,
                  found->second.shape());
    return as_dtype(found->second, blank.type.dtype).clone(blank.device);
  }
  int depth() const override { return depth_; }

 private:
  ArrayMap values_;
  InitializerPtr otherwise_;
  int depth_;
};

class Custom : public Initializer {
 public:
  explicit Custom(std::function<void(const std::string&, const Array&)> fill)
      : fill_(std::move(fill)) {}

  Array fill(const Blank& blank) const override {
    if (std::optional<Array> annotated = annotated_value(blank, *this)) return *annotated;
    const Array array = Array::zeros(blank.type, blank.device);
    fill_(blank.name, array);
    return array;
  }

 private:
  std::function<void(const std::string&, const Array&)> fill_;
};

}  // namespace

InitializerPtr make_mixed_initializer(std::vector<std::pair<std::string, InitializerPtr>> choices) {
  return std::make_shared<Mixed>(std::move(choices));
}

InitializerPtr make_loading_initializer(const ArrayMap& values, InitializerPtr otherwise) {
  return std::make_shared<Loading>(values, std::move(otherwise));
}

InitializerPtr make_custom_initializer(std::function<void(const std::string&, const Array&)> fill) {
  return std::make_shared<Custom>(std::move(fill));
}

}  // namespace moxie
