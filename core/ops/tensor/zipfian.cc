#include "backend/zipfian.h"

#include "ops/registry.h"

namespace moxie {
namespace {

struct UniqueZipfian : Operation {
  int range_max = 1;
  Shape shape = Shape::unknown();

  void declare(Declaration& op) override {
    op.name("_sample_unique_zipfian");
    op.doc(
        "Rows of different classes, for a sampled softmax, and the number of draws that each row "
        "took. A draw is class c with probability log((c + 2) / (c + 1)) / log(range_max + 1).");
    op.outputs({"output0", "output1"});
    op.attribute("range_max", range_max, "The number of classes.").required().at_least(1);
    op.attribute("shape", shape, "The number of rows, and of classes in each.");
  }

  void infer_types(TypeFacts& types) const override {
    for (const size_t i : {0, 1}) types.set_output(i, DType::kInt64);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    MOXIE_REQUIRE(shape.rank() == 2 && shape.is_complete() && shape[1] <= range_max,
                  "attribute 'shape': expected rows of at most {} classes, found {}", range_max,
                  shape);
    shapes.set_output(0, shape);
    shapes.set_output(1, {shape[0]});
  }

  Values compute(Inputs& /*in*/) const override {
    const Tracer::RandomStream stream = Tracer::current().random_stream();
    prim::UniqueZipfian primitive;
    primitive.range = range_max;
    primitive.stream_offset = stream.offset;
    return apply(share(primitive), {stream.key},
                 {{shape, DType::kInt64}, {{shape[0]}, DType::kInt64}});
  }
};

const Register<UniqueZipfian> unique_zipfian;

}  // namespace
}  // namespace moxie
