#include "train/bucketing_module.h"

#include <set>

#include "base/text.h"

namespace moxie {
namespace {

void require_key(int64_t key) {
  MOXIE_REQUIRE(key >= 0, ErrorKind::kValue, "expected a bucket key of at least 0, found {}", key);
}

template <class Work>
decltype(auto) in_bucket(int64_t key, const Work& work) {
  return in_context([&] { return fmt::format("bucket {}", key); }, work);
}

}  // namespace

BucketingModule::BucketingModule(std::shared_ptr<SymbolModule> default_bucket, int64_t default_key,
                                 MakeSymbol make_symbol)
    : default_(std::move(default_bucket)),
      make_symbol_(std::move(make_symbol)),
      buckets_{{default_key, default_}},
      selected_key_(default_key),
      current_(default_.get()) {
  require_key(default_key);
}

std::shared_ptr<SymbolModule> BucketingModule::make_bucket(Symbol symbol) const {
  ModuleOptions options = default_->options();
  const std::vector<std::string> variables = names_of(Graph(symbol).variables());
  std::erase_if(options.fixed_names, [&](const std::string& name) {
    return std::ranges::find(variables, name) == variables.end();
  });
  auto made = std::make_shared<SymbolModule>(std::move(symbol), std::move(options),
                                             default_->parameter_set().store());
  std::set<const Weight*> known;
  for (const Parameter& parameter : default_->parameter_set().all()) known.insert(parameter.weight);
  for (const Parameter& parameter : made->parameter_set().all()) {
    MOXIE_REQUIRE(known.contains(parameter.weight), ErrorKind::kValue,
                  "expected only parameters that the default bucket has too, found {}",
                  quoted(parameter.name()));
  }
  return made;
}

void BucketingModule::add_bucket(int64_t key, Symbol symbol) {
  require_key(key);
  auto made = in_bucket(key, [&] { return make_bucket(std::move(symbol)); });
  const std::lock_guard lock(mutex_);
  MOXIE_REQUIRE(buckets_.try_emplace(key, std::move(made)).second, ErrorKind::kValue,
                "expected a new bucket key, found {}, which has a symbol already", key);
}

SymbolModule& BucketingModule::bucket(int64_t key) {
  require_key(key);
  std::unique_lock lock(mutex_);
  if (const auto found = buckets_.find(key); found != buckets_.end()) return *found->second;
  lock.unlock();
  MOXIE_REQUIRE(make_symbol_, ErrorKind::kValue,
                "expected the key of a bucket that has been added, found {}", key);
  auto made = in_bucket(key, [&] { return make_bucket(make_symbol_(key)); });
  lock.lock();
  return *buckets_.try_emplace(key, std::move(made)).first->second;
}

void BucketingModule::select_bucket(int64_t key) {
  bucket(key);
  const std::lock_guard lock(mutex_);
  selected_key_ = key;
}

void BucketingModule::need_input_gradients() {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, module] : buckets_) module->need_input_gradients();
}

SymbolModule& BucketingModule::current() const {
  const std::lock_guard lock(mutex_);
  return *current_;
}

std::vector<Array> BucketingModule::run(const Feed& feed,
                                        FunctionRef<std::vector<Array>(Module&)> use) {
  std::unique_lock lock(mutex_);
  const int64_t key = feed.bucket.value_or(selected_key_);
  lock.unlock();
  SymbolModule& module = bucket(key);
  module.take_input_dtypes(*default_);
  lock.lock();
  current_ = &module;
  return in_bucket(key, [&] { return use(module); });
}

std::vector<Array> BucketingModule::forward(const Feed& feed, bool is_training) {
  return run(feed, [&](Module& module) { return module.forward(feed, is_training); });
}

std::vector<Array> BucketingModule::step(const Feed& feed) {
  return run(feed, [&](Module& module) { return module.step(feed); });
}

}  // namespace moxie
