#include "base/error.h"

#include <new>

namespace moxie {

void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

void rethrow_in_context(std::string_view context) {
  try {
    throw;
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", context, error.what());
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", context);
  } catch (const std::exception& error) {
    fail("{}: {}", context, error.what());
  }
}

}  // namespace moxie
