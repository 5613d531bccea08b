// Telling from its first bytes what a file is, for when it is not what the user thinks.
#pragma once

#include <cstddef>
#include <string_view>

namespace moxie {

inline constexpr size_t kSignatureBytes = 64;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

enum class FileKind { kParams, kJson, kOnnx, kOther };

// Throws "expected `description`, found ..." if `start`, the file's first kSignatureBytes or more,
// shows it to be something else: a Git LFS pointer, a web page, an archive and so on.
void refuse_other_kinds(std::string_view start, FileKind wanted, std::string_view description);

}  // namespace moxie
