// Every operator, called with extreme shapes, dtypes, elements and attributes, either works or
// gives an error. docs/testing.md has the settings.
#include "ops/extremes.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <cstring>

#include "ops/running.h"
#include "support/limit.h"
#include "support/threads.h"

namespace test {
namespace {

constexpr int64_t kArrayBytes = 4 << 20;
constexpr int kCpuSeconds = 20;

// A child process makes the calls and keeps this up to date, so its parent knows what ended it.
struct Progress {
  size_t call = 0;
  const char* stage = "";
  int64_t accepted = 0;
  int64_t refused = 0;
  char complaint[500] = "";

  [[noreturn]] void complain(const std::string& text) {
    text.copy(complaint, sizeof complaint - 1);
    _exit(1);
  }
};

Array array_of(const Tensor& input) {
  Array array = Array::empty(input.shape, input.dtype.value_or(kFloat32));
  if (std::ranges::count(input.shape, 0) > 0) return array;
  Doubles values(count_of(input.shape), 1);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!input.values.empty()) values[i] = input.values[i % input.values.size()];
    if (!input.domain.empty() && i % 2 == 0) values[i] = std::strtod(input.domain.c_str(), nullptr);
  }
  return invoke("_copyto", {Array::of(input.shape, values, kFloat64)}, {}, {array})[0];
}

Arrays inputs_of(const Sample& sample) {
  const NumpyShapes empty_axes_and_scalars;
  Arrays arrays;
  for (const Tensor& input : sample.inputs) arrays.push_back(array_of(input));
  return arrays;
}

// Reads every byte, for a sanitizer to see.
void read(const Arrays& arrays) {
  for (const Array& array : arrays) {
    if (array.get()) invoke("_copy", {array});
  }
  ok(MXNDArrayWaitAll());
}

Arrays zeros_like(const Arrays& arrays) {
  const NumpyShapes empty_axes_and_scalars;
  Arrays zeros;
  for (const Array& array : arrays) zeros.push_back(invoke("zeros_like", {array})[0]);
  return zeros;
}

void call_eagerly(const Sample& sample) {
  const Arrays inputs = inputs_of(sample);
  // The second call makes a plan, and the third replays it.
  for (int i = 0; i < 3; ++i) read(invoke(sample.op, inputs, sample.attributes));
}

void call_in_place(const Sample& sample) {
  const Arrays inputs = inputs_of(sample);
  read(invoke(sample.op, inputs, sample.attributes,
              {inputs.empty() ? Array::filled({2, 3}, 1) : inputs[0]}));
}

void set_recording(bool is_on) {
  int previous = 0;
  ok(MXAutogradSetIsRecording(is_on, &previous));
  ok(MXAutogradSetIsTraining(is_on, &previous));
}

void differentiate(const Sample& sample) {
  const Arrays inputs = inputs_of(sample);
  const Arrays gradients = zeros_like(inputs);
  std::vector<uint32_t> requests(inputs.size(), kWriteGradient);
  ok(MXAutogradMarkVariables(inputs.size(), handles_of(inputs).data(), requests.data(),
                             handles_of(gradients).data()));
  set_recording(true);
  const Arrays outputs = invoke(sample.op, inputs, sample.attributes);
  set_recording(false);
  ok(MXAutogradBackward(outputs.size(), handles_of(outputs).data(), nullptr, 0));
  read(gradients);
}

NamedShapes shapes_of(const Sample& sample, const Symbol& symbol, size_t first, size_t end) {
  const Names names = input_names(symbol);
  NamedShapes shapes;
  for (size_t i = first; i < std::min({end, names.size(), sample.inputs.size()}); ++i) {
    shapes[names[i]] = sample.inputs[i].shape;
  }
  return shapes;
}

template <size_t kFirst, size_t kEnd>
void infer(const Sample& sample) {
  const Symbol symbol = symbol_of(sample);
  symbol.infer_shapes(shapes_of(sample, symbol, kFirst, kEnd), true);
}

// Inference then starts from the operator's output.
void infer_backward(const Sample& sample) {
  const Symbol sum = Symbol::apply("elemwise_add", "sum",
                                   {symbol_of(sample).output(0), Symbol::variable("other")});
  sum.infer_shapes({{"other", sample.inputs.empty() ? Shape{2, 3} : sample.inputs[0].shape}}, true);
}

void run(const Executor& executor) {
  read(executor.forward(false));
  executor.backward(zeros_like(executor.forward(true)));
  read(executor.gradients);
}

void bind(const Sample& sample) {
  const Symbol symbol = symbol_of(sample);
  Arrays arguments = inputs_of(sample);
  const size_t count = std::min(symbol.arguments().size(), arguments.size());
  const Arrays states(arguments.begin() + count, arguments.end());
  arguments.resize(count);
  run(Executor::bind(symbol, arguments, zeros_like(arguments), kAddGradient, states));
}

// The weights follow the attributes here, as they do not in the other stages.
void bind_to_data(const Sample& sample) {
  const Symbol symbol = symbol_of(sample);
  run(Executor::simple_bind(symbol, shapes_of(sample, symbol, 0, 1), "write"));
}

const std::pair<const char*, void (*)(const Sample&)> kStages[] = {
    {"inferring from all inputs", infer<0, SIZE_MAX>},
    {"inferring from the first input", infer<0, 1>},
    {"inferring from the other inputs", infer<1, SIZE_MAX>},
    {"inferring from the output", infer_backward},
    {"calling", call_eagerly},
    {"calling in place", call_in_place},
    {"differentiating", differentiate},
    {"binding", bind},
    {"binding to the first input", bind_to_data}};

std::pair<int64_t, int64_t> live_handles_and_bytes() {
  std::pair<int64_t, int64_t> live;
  ok(MoxieGetLiveHandles(&live.first));
  ok(MoxieGetLiveBytes(&live.second));
  return live;
}

void try_stages(const Sample& sample, Progress& progress) {
  std::optional<NumpyShapes> mode;
  if (sample.has("numpy")) mode.emplace();
  const auto before = live_handles_and_bytes();
  for (const auto& [name, stage] : kStages) {
    progress.stage = name;
    const itimerval allowance{.it_value = {.tv_sec = kCpuSeconds}};
    setitimer(ITIMER_PROF, &allowance, nullptr);
    try {
      stage(sample);
      ++progress.accepted;
    } catch (const std::exception& error) {
      // These come from the C++ library, where a check of ours should have come first.
      for (const char* sign : {"out of memory", "std::", "::_M_", "::reserve", "::at", "bad_"}) {
        if (std::strstr(error.what(), sign)) progress.complain(error.what());
      }
      ++progress.refused;
    }
    set_recording(false);
    MXNDArrayWaitAll();
    if (live_handles_and_bytes() != before) progress.complain("handles or bytes are left behind");
  }
}

size_t setting(const char* variable, size_t otherwise) {
  const char* const text = std::getenv(variable);
  return text ? std::stoul(text) : otherwise;
}

class Calls {
 public:
  Calls() {
    const char* const only = std::getenv("MOXIE_EXTREMES_OPERATOR");
    std::erase_if(operators_, [&](const Extremes& op) { return only && op.name() != only; });
  }

  size_t size() const { return operators_.size() * per_operator_; }
  size_t first_of_next_operator(size_t call) const {
    return (call / per_operator_ + 1) * per_operator_;
  }
  // It depends on no other operator.
  Sample operator[](size_t call) const {
    const Extremes& op = operators_[call / per_operator_];
    std::mt19937 random(
        std::hash<std::string>()(fmt::format("{} {} {}", op.name(), call % per_operator_, seed_)));
    return op.draw(random);
  }

 private:
  std::vector<Extremes> operators_ = Extremes::all();
  size_t per_operator_ = setting("MOXIE_EXTREMES_CASES", 8);
  size_t seed_ = setting("MOXIE_EXTREMES_SEED", 0);
};

[[noreturn]] void make_calls(const Calls& calls, Progress& progress) {
  for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGILL}) std::signal(number, SIG_DFL);
  const Threads threads(1);
  const Limit bytes("array_bytes", kArrayBytes);
  const Limit steps("steps", 2000);
  const MemoryCap cap;
  for (; progress.call < calls.size(); ++progress.call) try_stages(calls[progress.call], progress);
  progress.stage = "looking for leaks";
  std::exit(0);  // which LeakSanitizer does, unlike at _exit
}

// Returns what ended the child early, or nothing.
std::string make_calls_in_child(const Calls& calls, Progress& progress) {
  std::fflush(nullptr);
  std::ranges::fill(progress.complaint, '\0');
  const pid_t child = fork();
  if (child == 0) make_calls(calls, progress);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (status == 0) return "";
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  return *progress.complaint ? progress.complaint : "the process exited";
}

}  // namespace

TEST_CASE("Extreme calls of every operator work or fail, without a crash, hang or leak",
          "[extremes]") {
  const Calls calls;
  void* const shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(shared != MAP_FAILED);
  Progress& progress = *new (shared) Progress;
  for (; progress.call < calls.size();
       progress.call = calls.first_of_next_operator(progress.call)) {
    const std::string fault = make_calls_in_child(calls, progress);
    if (fault.empty()) break;
    const std::string row = progress.call < calls.size() ? row_of(calls[progress.call]) : "";
    FAIL_CHECK(fmt::format("{}\n{}: {}", row, progress.stage, fault));
  }
  // The calls are neither all harmless nor all absurd.
  CHECK(progress.accepted > progress.refused / 10);
  CHECK(progress.refused > progress.accepted / 10);
  munmap(shared, sizeof(Progress));
}

}  // namespace test
