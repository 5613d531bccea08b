#include "autograd/tape.h"

#include <map>

#include "array/sparse.h"
#include "base/dismantle.h"
#include "base/error.h"

namespace moxie::autograd {
namespace {

std::atomic<uint64_t> last_number{0};

bool is_on_tape(const Tracked& tracked) { return tracked.origin.is_live(); }

}  // namespace

Mode& mode() {
  thread_local Mode current;
  return current;
}

bool Origin::is_live() const { return node && (node->leaf() || node->call()); }

Symbol Call::express(const std::string& /*name*/, std::span<const Symbol> /*operands*/) const {
  fail("a custom function or a recorded gradient cannot be written as a symbol");
}

Node::Node(std::shared_ptr<Call> call) : number_(++last_number), call_(std::move(call)) {}

Node::Node(std::unique_ptr<Leaf> leaf) : number_(++last_number), leaf_(std::move(leaf)) {}

Node::~Node() {
  using Link = std::shared_ptr<Node>;
  const auto last_link = [](const Link& node) {
    const bool has_own = is_sole_owner(node) && is_sole_owner(node->call_);
    return has_own && !node->call_->inputs.empty() ? &node->call_->inputs.back().node : nullptr;
  };
  const auto drop_last = [](const Link& node) { node->call_->inputs.pop_back(); };
  if (!is_sole_owner(call_)) return;
  for (Origin& input : call_->inputs) dismantle(std::move(input.node), last_link, drop_last);
}

std::shared_ptr<Call> Node::call() const {
  const std::lock_guard lock(mutex_);
  return call_;
}

void Node::release() {
  std::shared_ptr<Call> call;  // freed outside the lock
  const std::lock_guard lock(mutex_);
  call.swap(call_);
}

Origin mark_variable(const Array& array, const Array& gradient, GradientRequest request) {
  MOXIE_REQUIRE(request == GradientRequest::kNone || gradient.type() == array.type(),
                "expected a gradient array of {}, found {}", array.type(), gradient.type());
  auto leaf = std::make_unique<Leaf>();
  leaf->gradient = gradient;
  leaf->request = request;
  return {std::make_shared<Node>(std::move(leaf))};
}

bool should_record(std::span<const Tracked> inputs, std::span<const Tracked> destinations) {
  if (!mode().is_recording) return false;
  for (const Tracked& destination : destinations) {
    if (!is_on_tape(destination)) continue;
    const Leaf* leaf = destination.origin.node->leaf();
    MOXIE_REQUIRE(
        leaf && leaf->request == GradientRequest::kNone,
        "cannot write in place, while recording, to an array that gradients pass through; "
        "write x = x + y for x += y, or pause recording");
  }
  return std::ranges::any_of(inputs, is_on_tape);
}

void record(std::shared_ptr<Call> call, std::span<const Tracked> inputs,
            std::span<Tracked> outputs) {
  for (const Tracked& input : inputs)
    call->inputs.push_back(is_on_tape(input) ? input.origin : Origin{});
  call->output_count = outputs.size();
  const auto node = std::make_shared<Node>(std::move(call));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].origin = {node, i};
}

Symbol symbol_of(const Origin& head) {
  MOXIE_REQUIRE(head.is_live(), "expected an array that is on the tape");
  std::map<uint64_t, std::shared_ptr<Call>> calls;  // in the order of recording
  for (std::vector<Origin> open = {head}; !open.empty();) {
    const std::shared_ptr<Node> node = std::move(open.back().node);
    open.pop_back();
    const std::shared_ptr<Call> call = node ? node->call() : nullptr;
    if (!call || !calls.emplace(node->number(), call).second) continue;
    open.insert(open.end(), call->inputs.begin(), call->inputs.end());
  }

  std::map<std::pair<uint64_t, size_t>, Symbol> known;
  int variables = 0;
  const auto symbol_at = [&](const Origin& origin) {
    const auto new_variable = [&] { return Symbol::variable(fmt::format("var{}", variables++)); };
    if (!origin.node) return new_variable();
    const auto [entry, is_new] = known.try_emplace({origin.node->number(), origin.output});
    if (is_new) entry->second = new_variable();
    return entry->second;
  };
  int nodes = 0;
  for (const auto& [number, call] : calls) {
    std::vector<Symbol> operands;
    for (const Origin& input : call->inputs) operands.push_back(symbol_at(input));
    const Symbol results = call->express(fmt::format("node{}", nodes++), operands);
    for (size_t i = 0; i < results.outputs().size(); ++i) known[{number, i}] = results.output(i);
  }
  return symbol_at(head);
}

void make_dense(std::span<Tracked> tracked) {
  for (Tracked& each : tracked) {
    if (each.array.is_sparse()) each.array = stored_as(each.array, StorageType::kDense);
  }
}

std::vector<Array> arrays_in(std::span<const Tracked> tracked) {
  std::vector<Array> arrays;
  arrays.reserve(tracked.size());
  for (const Tracked& each : tracked) arrays.push_back(each.array);
  return arrays;
}

std::vector<Tracked> untracked(std::span<const Array> arrays) {
  std::vector<Tracked> tracked;
  tracked.reserve(arrays.size());
  for (const Array& array : arrays) tracked.push_back({array});
  return tracked;
}

}  // namespace moxie::autograd
