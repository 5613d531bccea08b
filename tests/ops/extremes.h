// Calls at the edges of what an operator's declaration allows, and past them.
#pragma once

#include "ops/sample.h"

namespace test {

// An operator as the registry describes it, with its rows of the sample table.
class Extremes {
 public:
  // Every operator that is implemented.
  static std::vector<Extremes> all();

  const std::string& name() const { return name_; }
  // One of the rows, with up to three changes. An input keeps its values whatever its new shape,
  // which may be too large to exist. Its domain is empty, or a number for every other element.
  Sample draw(std::mt19937& random) const;

  struct Attribute {
    std::string name;
    std::string type;
    Names choices;
    double least;
    double most;
  };

 private:
  std::string name_;
  std::vector<Attribute> attributes_;
  Samples rows_;
};

// In the notation of the sample table.
std::string row_of(const Sample& sample);

}  // namespace test
