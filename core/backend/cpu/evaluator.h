// Evaluates an expression tile by tile. Intermediate results live in a few small buffers, the
// "registers", which stay in the L1 cache, so a fused chain passes over memory once.
#pragma once

#include <array>
#include <vector>

#include "backend/cpu/simd/loops.h"
#include "backend/cpu/simd/movers.h"
#include "backend/cpu/tiling.h"
#include "backend/walking_order.h"

namespace moxie::cpu {

inline constexpr int64_t kTileElements = 512;

class Evaluator {
 public:
  // The tiling's first operands are the expression's inputs.
  Evaluator(Expression expression, std::span<const Layout> inputs, const Tiling& tiling);

  // For each task.
  int64_t scratch_bytes() const { return register_count_ * register_bytes_; }
  // How many tasks the work is worth.
  int task_count(const Tiling& tiling) const;
  const Expression& expression() const { return expression_; }

  // One task's pass over some tiles.
  class Pass {
   public:
    Pass(const Evaluator& evaluator, const std::byte* const* inputs, std::byte* scratch);
    // If `last_result` is not null, the last instruction writes there.
    void evaluate(const Tile& tile, std::byte* last_result = nullptr);
    // Has the next `evaluate` stream these bytes, a part with each function. All at once, they
    // would hold up the functions' own stores until memory had taken them.
    void stream_later(std::byte* to, const std::byte* from, int64_t bytes);
    void stream_rest();
    // Dense, and of the compute type.
    const std::byte* result(int i) const { return values_[evaluator_.expression_.results[i]]; }

   private:
    struct Loaded {
      const std::byte* source;
      int64_t rows;
      int64_t columns;
    };

    struct Outflow {
      std::byte* to = nullptr;
      const std::byte* from = nullptr;
      int64_t bytes = 0;
    };

    void stream_part(int64_t bytes);

    Outflow outflow_;
    const Evaluator& evaluator_;
    const std::byte* const* inputs_;
    std::byte* scratch_;
    std::array<const std::byte*, Expression::kMaxInstructions> values_;
    std::array<Loaded, Expression::kMaxOperands> loaded_;
  };

 private:
  struct Step {
    int64_t register_offset = 0;
    FunctionLoop loop = nullptr;  // for a function
    Mover load = nullptr;         // for a constant, or an input that cannot be read where it is
    TileStrides strides;
    int fetches = -1;  // an input, of whose next tile this step brings some bytes into the cache
    int64_t fetch_offset = 0;
    int64_t fetch_bytes = 0;
  };

  void plan_fetches(std::span<const Layout> inputs);

  Expression expression_;
  std::vector<Step> steps_;  // one for each instruction
  int64_t element_size_;
  int64_t largest_tile_;
  int64_t register_bytes_;
  int register_count_ = 0;
  int64_t bytes_streamed_per_function_ = 0;
};

}  // namespace moxie::cpu
