// Matrix products whose factors are packed block by block as they are needed, and the packing.
// Highway includes this once for each target.
#if defined(MOXIE_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MOXIE_PRODUCT_INL_H
#undef MOXIE_PRODUCT_INL_H
#else
#define MOXIE_PRODUCT_INL_H
#endif

#include "backend/cpu/simd/microkernel-inl.h"
#include "base/function_ref.h"

HWY_BEFORE_NAMESPACE();
namespace moxie::cpu::HWY_NAMESPACE {

// One of the strides is 1, unless the extent along it is.
struct Matrix {
  const float* data;
  int64_t row_stride;
  int64_t column_stride;

  Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

// Panels, one after the other, of `steps` rows each.
struct PackedBlock {
  float* data;
  int64_t steps;
  int64_t columns;

  // Fills the given rows from the first ones of `source`.
  void fill(Range rows, const Matrix& source) const;
};

// Packs `sections` matrices of `steps` by `columns` that lie side by side, each into its own
// panels.
Conversion panel_packing(int64_t steps, int64_t columns, int64_t row_stride, int64_t column_stride,
                         int64_t sections = 1);

class Product {
 public:
  // Packs the block of the right factor that starts at this step and column.
  using PackRight = FunctionRef<void(int64_t step, int64_t column, const PackedBlock& block)>;

  static constexpr int64_t kMostColumns = 192;  // of a block

  // With kPairs, each element of the factors is two bfloat16 that follow each other in depth, and
  // the left factor must be transposed.
  enum class Elements { kFloats, kPairs };

  Product(int64_t rows, int64_t columns, int64_t depth, bool has_activation,
          Elements elements = Elements::kFloats);

  int64_t scratch_bytes() const;
  // The output is row-major.
  void run(const Matrix& left, PackRight right, const Finisher& finisher, std::byte* scratch) const;

 private:
  int tasks() const { return row_parts_ * column_parts_ * depth_parts_; }
  int64_t task_floats() const;
  void run_part(const Matrix& left, PackRight right, const Finisher& finisher, Range rows,
                Range panels, Range steps, float* scratch) const;

  int64_t rows_;
  Panels panels_;
  int64_t depth_;
  Elements elements_;
  int row_parts_ = 1;
  int column_parts_ = 1;
  int depth_parts_ = 1;  // all but the first have outputs of their own, which are added up last
};

}  // namespace moxie::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
