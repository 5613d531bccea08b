#include "ops/detection/boxes.h"

namespace moxie {

void declare_box_format(Declaration& op, std::string name, const std::string& field,
                        std::string_view boxes) {
  op.attribute(std::move(name), field,
               fmt::format("Whether {} are (left, top, right, bottom), which is corner, or (x, y, "
                           "width, height).",
                           boxes))
      .choices({"center", "corner"});
}

Value measured(const Value& x) {
  require_floating(x);
  return cast(stop_gradient(x), compute_type(x.dtype()));
}

Value column(const Value& x, int64_t index) { return slice_axis(x, -1, index, 1); }

Values box_columns(const Value& x, int64_t first) {
  return {column(x, first), column(x, first + 1), column(x, first + 2), column(x, first + 3)};
}

Value join_columns(const Values& columns) {
  Shape shape;
  for (const Value& part : columns) shape = broadcast_shapes(shape, part.shape());
  Values parts;
  for (const Value& part : columns) parts.push_back(broadcast_to(part, shape));
  return concatenate(parts, -1);
}

Value constants(const std::vector<double>& numbers, DType dtype) {
  Values parts;
  for (const double number : numbers) parts.push_back(full({{1}, dtype}, number));
  return concatenate(parts, 0);
}

Corners corners_of(const Centers& boxes) {
  return fuse([&] {
    const Value across = boxes[2] / 2;
    const Value down = boxes[3] / 2;
    return Corners{boxes[0] - across, boxes[1] - down, boxes[0] + across, boxes[1] + down};
  });
}

Centers centers_of(const Corners& boxes) {
  return fuse([&] {
    return Centers{(boxes[0] + boxes[2]) / 2, (boxes[1] + boxes[3]) / 2, boxes[2] - boxes[0],
                   boxes[3] - boxes[1]};
  });
}

Value overlap(const Corners& a, const Corners& b) {
  const auto area = [](const Corners& box) {
    return fuse_one([&] { return (box[2] - box[0]) * (box[3] - box[1]); });
  };
  const auto shared = [&](int axis) {
    return relu(minimum(a[axis + 2], b[axis + 2]) - maximum(a[axis], b[axis]));
  };
  const Value area_of_a = area(a);
  const Value area_of_b = area(b);
  return fuse_one([&] {
    const Value both = shared(0) * shared(1);
    return select(both, both / (area_of_a + area_of_b - both), 0);
  });
}

Value offsets_from(const Corners& anchors, const Corners& boxes) {
  return join_columns(fuse([&] {
    const Centers from = centers_of(anchors);
    const Centers to = centers_of(boxes);
    return Values{(to[0] - from[0]) / from[2], (to[1] - from[1]) / from[3], log(to[2] / from[2]),
                  log(to[3] / from[3])};
  }));
}

Corners apply_offsets(const Centers& anchors, const Values& offsets,
                      const std::vector<double>& scales, double most) {
  const auto center = [&](int i) { return offsets[i] * scales[i] * anchors[i + 2] + anchors[i]; };
  const auto side = [&](int i) { return exp(minimum(offsets[i] * scales[i], most)) * anchors[i]; };
  return fuse([&] { return corners_of({center(0), center(1), side(2), side(3)}); });
}

}  // namespace moxie
