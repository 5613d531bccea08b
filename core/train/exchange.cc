#include "train/exchange.h"

#include "base/text.h"
#include "ops/host_call.h"

namespace moxie {
namespace {

std::vector<dist::Named> named(std::span<const TrainedWeight> weights,
                               Array TrainedWeight::* part) {
  std::vector<dist::Named> arrays;
  for (const TrainedWeight& weight : weights) arrays.push_back({weight.name, weight.*part});
  return arrays;
}

}  // namespace

struct Exchange::StartSum : HostCall {
  std::shared_ptr<Exchange> exchange;
  size_t bucket = 0;
  std::vector<std::string> names;

  void run(Site& /*state*/, const Device& /*device*/, std::span<const Array> inputs,
           std::span<const Array> /*outputs*/) const override {
    Exchange& own = *exchange;
    for (size_t i = 0; i < inputs.size(); ++i) own.ready_[bucket].push_back({names[i], inputs[i]});
    while (const auto next = own.ready_.extract(own.started_.size())) {
      own.started_.emplace_back(own.job(), next.mapped(), own.store_->compression(),
                                own.residuals_);
    }
  }
};

struct Exchange::FinishSums : HostCall {
  std::shared_ptr<Exchange> exchange;
  std::vector<size_t> ends;

  void run(Site& /*state*/, const Device& /*device*/, std::span<const Array> /*inputs*/,
           std::span<const Array> outputs) const override {
    const std::vector<dist::BucketSum> buckets = std::exchange(exchange->started_, {});
    for (size_t i = 0, first = 0; i < ends.size(); first = ends[i++]) {
      buckets.at(i).finish(outputs.subspan(first, ends[i] - first));
    }
  }
};

void Exchange::connect(std::shared_ptr<Exchange>& exchange, std::shared_ptr<const KVStore> store) {
  if (!store->job()) {
    exchange = nullptr;
  } else if (exchange && exchange->is_synchronous() != store->is_asynchronous()) {
    exchange->store_ = std::move(store);
  } else {
    exchange = std::make_shared<Exchange>(std::move(store));
  }
}

Exchange::Exchange(std::shared_ptr<const KVStore> store) : store_(std::move(store)) {
  if (store_->is_asynchronous()) shards_ = std::make_unique<dist::Shards>(job());
}

void Exchange::share(std::span<const dist::Named> weights) {
  if (weights.empty()) return;
  shards_ ? shards_->assign(weights) : dist::broadcast(job(), weights);
}

int64_t Exchange::begin_step(int64_t examples) {
  ready_.clear();
  started_.clear();
  return static_cast<int64_t>(job().sum("a training step", {static_cast<double>(examples)})[0]);
}

void Exchange::sum(std::span<const TrainedWeight> weights) {
  // In the buckets of a fused step, so that the two add in the same order.
  std::vector<dist::Named> gradients = named(weights, &TrainedWeight::gradient);
  std::ranges::reverse(gradients);
  dist::sum_in_place(job(), gradients, store_->compression(), residuals_);
}

std::shared_ptr<const Update> Exchange::overlap_sum(const Update& update,
                                                    std::span<const TrainedWeight> weights) {
  // The backward pass reaches the last weights first.
  std::vector<std::string> names;
  for (const TrainedWeight& weight : weights) names.push_back(weight.name);
  std::ranges::reverse(names);

  Update summing = update;
  summing.rule = [self = shared_from_this(), names, rule = update.rule](
                     Values& values, const Values& gradients, Values& state) {
    const Values terms(gradients.rbegin(), gradients.rend());
    std::vector<TensorType> types;
    for (const Value& term : terms) types.push_back(term.type());
    FinishSums finish;
    finish.exchange = self;
    finish.ends = dist::plan_buckets(types);
    for (size_t i = 0, first = 0; i < finish.ends.size(); first = finish.ends[i++]) {
      StartSum start;
      start.is_urgent = true;
      start.exchange = self;
      start.bucket = i;
      start.names.assign(names.begin() + first, names.begin() + finish.ends[i]);
      const std::span bucket = std::span(terms).subspan(first, start.names.size());
      Tracer::current().apply(moxie::share(std::move(start)), bucket, {});
    }
    const Values sums = Tracer::current().apply(moxie::share(std::move(finish)), {}, types);
    rule(values, {sums.rbegin(), sums.rend()}, state);
  };
  return std::make_shared<const Update>(std::move(summing));
}

void Exchange::serve(const std::shared_ptr<Optimizer>& optimizer,
                     std::span<const TrainedWeight> weights) {
  if (!shards_) return;
  const bool is_new = optimizer != served_optimizer_;
  if (is_new) shard_updater_ = std::make_shared<IndexedUpdater>(optimizer);
  for (const TrainedWeight& weight : weights) {
    shard_updater_->set_multipliers(shards_->number_of(weight.name), weight.multipliers);
  }
  if (!is_new) return;
  shards_->set_rule([updater = shard_updater_](const dist::Shards::Update& update) {
    updater->update(update.number, update.value, update.gradient, update.examples);
  });
  served_optimizer_ = optimizer;
}

void Exchange::update(std::span<const TrainedWeight> weights, int64_t examples) {
  shards_->push(named(weights, &TrainedWeight::gradient), examples, store_->compression(),
                residuals_);
  shards_->pull(named(weights, &TrainedWeight::value));
}

void Exchange::catch_up(std::span<const dist::Named> weights, const std::string& place) {
  job().barrier(place);
  // Unlike CPUs, or the noise of an optimizer, can make synchronous workers drift apart.
  if (!shards_) return dist::broadcast(job(), weights);
  shards_->pull(weights);
  job().barrier(place);
}

ExchangeState Exchange::state() const {
  ExchangeState state;
  for (const auto& [name, array] : residuals_) state.residuals[name] = array.clone(Device{});
  if (shard_updater_) state.shard = shard_updater_->states();
  return state;
}

void Exchange::restore(ExchangeState state) {
  MOXIE_REQUIRE(state.shard.empty() || shard_updater_, ErrorKind::kValue,
                "expected the store 'dist_async', with which the resumed training was saved, "
                "found {}",
                quoted(store_->type()));
  if (shard_updater_) {
    shard_updater_->restore(std::move(state.shard));
    job().barrier("the resuming of training");
  }
  residuals_ = std::move(state.residuals);
}

void set_store_optimizer(KVStore& store, std::shared_ptr<Optimizer> optimizer) {
  store.set_builtin_updater([updater = std::make_shared<IndexedUpdater>(std::move(optimizer))](
                                const dist::Shards::Update& update) {
    updater->update(update.number, update.value, update.gradient, update.examples);
  });
}

}  // namespace moxie
