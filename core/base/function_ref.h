#pragma once

#include <type_traits>
#include <utility>

namespace moxie {

// A callable parameter that neither owns nor allocates. It must not outlive the call it is given
// to.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Args...>
  FunctionRef(const Callable& callable)
      : object_(&callable), call_([](const void* object, Args... args) -> Result {
          return (*static_cast<const Callable*>(object))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Args...);
};

}  // namespace moxie
