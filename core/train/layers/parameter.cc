#include "train/layers/parameter.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "base/settings.h"
#include "base/text.h"
#include "ops/eager.h"
#include "train/init_annotation.h"
#include "train/updater.h"

namespace moxie::nn {
namespace {

void check(ParameterOptions& options) {
  Multipliers{options.lr_mult, options.wd_mult}.check();
  if (options.init == "None") options.init.clear();
  if (!options.init.empty() && !options.is_filled_by_name) {
    const InitAnnotation annotation = parse_init_annotation(options.init);
    make_initializer(annotation.name, annotation.attributes);
  }
}

TensorType merged(const ParameterOptions& options, const TensorType& found) {
  TensorType type{options.shape, options.dtype == DType::kUnknown ? found.dtype : options.dtype};
  MOXIE_REQUIRE(type.shape.merge(found.shape), ErrorKind::kValue, "expected shape {}, found {}",
                options.shape, found.shape);
  MOXIE_REQUIRE(found.dtype == type.dtype || found.dtype == DType::kUnknown, ErrorKind::kType,
                "expected {}, found {}", type.dtype, found.dtype);
  return type;
}

void adopt(ParameterOptions& options, const TensorType& found) {
  const TensorType type = merged(options, found);
  options.shape = type.shape;
  options.dtype = type.dtype;
}

}  // namespace

uint64_t next_change() {
  static std::atomic<uint64_t> count{0};
  return ++count;
}

void ParameterOptions::declare(Schema& schema) {
  schema.attribute("shape", shape, "An extent of -1 is inferred from the first input.");
  schema.attribute("dtype", dtype, "The type of the elements.");
  schema.attribute("init", init, "An initializer of its own, as __init__ spells it.");
  schema.attribute("grad_req", grad_req, "What a backward pass does with the gradient.")
      .choices({"add", "null", "write"});
  schema.attribute("lr_mult", lr_mult, "Multiplies the learning rate.");
  schema.attribute("wd_mult", wd_mult, "Multiplies the weight decay.");
}

Parameter::Parameter(ParameterOptions options) : options_(std::move(options)) { check(options_); }

ParameterOptions Parameter::options() const {
  const std::lock_guard lock(mutex_);
  return options_;
}

void Parameter::configure(const AttributeMap& changes) {
  {
    const std::lock_guard lock(mutex_);
    ParameterOptions changed = options_;
    Schema schema(&changed);
    changed.declare(schema);
    schema.parse(changes, &changed, UnknownKeys::kRefuse);
    check(changed);
    const bool has_array = !value_.array.is_none();
    changed.shape = merged(options_, {changed.shape, DType::kUnknown}).shape;
    const bool is_cast = changed.dtype != options_.dtype;
    const bool has_new_request = changed.grad_req != options_.grad_req;
    if (is_cast) {
      const AttributeMap target{{"dtype", std::string(format_as(changed.dtype))}};
      if (has_array) value_.array = invoke("Cast", {value_.array}, target)[0];
      variable_.reset();
      last_cast_ = next_change();
    }
    options_ = std::move(changed);
    if (has_array && (is_cast || has_new_request)) attach_gradient();
  }
  settle({Shape::unknown(), DType::kUnknown});
}

void Parameter::require_fit(const TensorType& type) const { merged(options(), type); }

void Parameter::settle(const TensorType& type) {
  std::unique_lock lock(mutex_);
  adopt(options_, type);
  if (!initializer_ || !options_.shape.is_complete()) return;
  if (options_.dtype == DType::kUnknown) options_.dtype = DType::kFloat32;
  Blank blank{initialized_name_, {options_.shape, options_.dtype}, device_};
  if (!options_.init.empty()) {
    blank.annotations["__init__"] = options_.init;
  } else if (!options_.is_filled_by_name && !blank.name.ends_with("weight")) {
    blank.name += "_weight";
  }
  const InitializerPtr initializer = initializer_;
  lock.unlock();  // the initializer may be the user's code
  const autograd::ModeScope paused({});
  Array first;
  try {
    first = initializer->initial_value(blank);
  } catch (...) {
    lock.lock();
    initializer_ = nullptr;  // so that another can be tried
    throw;
  }
  lock.lock();
  if (!std::exchange(initializer_, nullptr)) return;  // another thread was quicker
  if (value_.array.is_none()) {
    value_.array = first;
    attach_gradient();
  } else {
    value_.array.copy_from(first);
  }
}

void Parameter::initialize(InitializerPtr initializer, std::string name, const Device& device,
                           bool again) {
  require_available(device);
  {
    const std::lock_guard lock(mutex_);
    if (!again && (initializer_ || !value_.array.is_none())) return;
    initializer_.swap(initializer);
    initialized_name_ = std::move(name);
    device_ = device;
  }
  settle({Shape::unknown(), DType::kUnknown});
}

bool Parameter::has_value() const {
  const std::lock_guard lock(mutex_);
  return !value_.array.is_none();
}

bool Parameter::awaits_shape() const {
  const std::lock_guard lock(mutex_);
  return value_.array.is_none() && initializer_;
}

autograd::Tracked Parameter::value() const {
  const std::lock_guard lock(mutex_);
  if (!value_.array.is_none()) return value_;
  MOXIE_REQUIRE(initializer_, "expected a value, found none: initialize the layer, or load it");
  fail("expected a value, found none, since its shape is {} until an input settles it",
       options_.shape);
}

Array Parameter::gradient() const {
  const autograd::Origin origin = value().origin;
  MOXIE_REQUIRE(origin.node, "expected a parameter with a gradient, found grad_req 'null'");
  return origin.node->leaf()->gradient;
}

void Parameter::set_value(const Array& array) {
  MOXIE_REQUIRE(!array.is_none(), ErrorKind::kValue, "expected an array with contents");
  InitializerPtr unused;  // released after the lock
  const std::lock_guard lock(mutex_);
  adopt(options_, array.type());
  unused.swap(initializer_);
  if (value_.array.is_none()) {
    value_.array = array.clone(device_);
    attach_gradient();
  } else {
    value_.array.copy_from(array);
  }
}

void Parameter::attach_gradient() {
  const Array& array = value_.array;
  value_.origin = {};
  if (options_.grad_req == "null") return;
  value_.origin = autograd::mark_variable(
      array, Array::zeros(array.type(), array.device()),
      options_.grad_req == "add" ? GradientRequest::kAdd : GradientRequest::kWrite);
}

Symbol Parameter::variable(std::string name) const {
  const ParameterOptions now = options();
  Symbol symbol = Symbol::variable(std::move(name));
  AttributeMap& notes = symbol.head()->attributes;
  if (now.shape.rank() > 0) {
    const Dims extents = numpy_shapes() ? Dims(now.shape) : now.shape.to_legacy();
    notes["__shape__"] = fmt::format("({})", fmt::join(extents, ", "));
  }
  if (now.dtype != DType::kUnknown) notes["__dtype__"] = std::to_string(int(now.dtype));
  if (!now.init.empty()) notes["__init__"] = now.init;
  notes["__lr_mult__"] = fmt::to_string(now.lr_mult);
  notes["__wd_mult__"] = fmt::to_string(now.wd_mult);
  return symbol;
}

Symbol Parameter::lasting_variable(std::string name) {
  Symbol fresh = variable(std::move(name));
  const std::lock_guard lock(mutex_);
  if (NodePtr node = variable_.lock()) return Symbol({{std::move(node)}});
  variable_ = fresh.outputs()[0].node;
  return fresh;
}

void NamedParameter::in_context(FunctionRef<void(Parameter&)> work) const {
  moxie::in_context([&] { return "parameter " + quoted(name); }, [&] { work(*parameter); });
}

autograd::Tracked NamedParameter::value() const {
  autograd::Tracked result;
  in_context([&](Parameter& own) { result = own.value(); });
  return result;
}

NamedParameters distinct(NamedParameters parameters) {
  std::unordered_set<const Parameter*> seen;
  NamedParameters first;
  for (NamedParameter& each : parameters) {
    if (seen.insert(each.parameter.get()).second) first.push_back(std::move(each));
  }
  return first;
}

}  // namespace moxie::nn
