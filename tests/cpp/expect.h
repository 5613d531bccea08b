// Catch2 needs C++14 and has a CHECK of its own, so it cannot test mxnet-cpp.
#pragma once

#include <malloc.h>
#include <moxie/cpp/options.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <iostream>

namespace test {

using Floats = std::vector<float>;

inline void expect(bool holds, int line, const std::string& text) {
  if (!holds) throw std::logic_error("line " + std::to_string(line) + ": " + text);
}

inline void expect_near(int line, const Floats& found, const Floats& expected,
                        float within = 1e-5F) {
  bool is_near = found.size() == expected.size();
  for (size_t i = 0; is_near && i < found.size(); ++i) {
    is_near = std::abs(found[i] - expected[i]) <= within;
  }
  expect(is_near, line, "found " + moxie::detail::text_of(found));
}

template <class Exception = moxie::Error>
std::string message_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline void expect_words(int line, const std::string& text, const std::string& words) {
  expect(text.find(words) != std::string::npos, line, "found " + text);
}

// What the tests' callbacks throw.
struct OwnError : std::exception {
  const char* what() const noexcept override { return "mine"; }
};

#define EXPECT(...) test::expect(static_cast<bool>(__VA_ARGS__), __LINE__, #__VA_ARGS__)
#define EXPECT_NEAR(...) test::expect_near(__LINE__, __VA_ARGS__)
#define EXPECT_WORDS(TEXT, WORDS) test::expect_words(__LINE__, TEXT, WORDS)
#define EXPECT_ERROR(WORDS, ...) EXPECT_WORDS(test::message_of([&] { __VA_ARGS__; }), WORDS)
#define EXPECT_OWN_ERROR(...) \
  EXPECT_WORDS(test::message_of<test::OwnError>([&] { __VA_ARGS__; }), "mine")

inline int64_t live_handles() { return moxie::detail::ask<int64_t>(MoxieGetLiveHandles); }

// Repeats a body of at least ten calls, to make MOXIE_CALLS of them. A leak of one byte in each
// round would take at least 16 from the heap.
inline void expect_flat_memory(const std::function<void()>& body) {
  const char* const asked = std::getenv("MOXIE_CALLS");
  const int rounds = (asked ? std::stoi(asked) : 20000) / 10;
  for (int i = 0; i < 200; ++i) body();
  const size_t before = mallinfo2().uordblks;
  for (int i = 0; i < rounds; ++i) body();
  EXPECT(mallinfo2().uordblks < before + 16000);
}

struct Case {
  const char* name;
  void (*run)();
};
#define CASE(FUNCTION) {#FUNCTION, FUNCTION}

// Each case starts from one seed, and must free every handle that it makes.
inline int run(const std::vector<Case>& cases) {
  // Operators and iterators have handles too, which are made on first use and last for ever.
  uint32_t count = 0;
  moxie::detail::ask<AtomicSymbolCreator*>(MXSymbolListAtomicSymbolCreators, &count);
  moxie::detail::ask<DataIterCreator*>(MXListDataIters, &count);
  int failures = 0;
  for (const Case& each : cases) {
    try {
      MXRandomSeed(1);
      const int64_t before = live_handles();
      each.run();
      EXPECT(live_handles() == before);
    } catch (const std::exception& error) {
      std::cout << each.name << ": " << error.what() << '\n';
      ++failures;
    }
  }
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace test
