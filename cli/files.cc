#include "files.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "networks.h"
#include "text.h"

namespace moxie::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSymbolSuffix = "-symbol.json";
constexpr std::string_view kParamsSuffix = ".params";

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

struct CheckpointName {
  std::string prefix;
  int64_t epoch;
};

// Takes "PREFIX-0012.params" apart.
std::optional<CheckpointName> parse_params_path(std::string_view path) {
  if (!path.ends_with(kParamsSuffix)) return std::nullopt;
  path.remove_suffix(kParamsSuffix.size());
  const size_t dash = path.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  int64_t epoch = 0;
  const auto [end, error] = std::from_chars(path.begin() + dash + 1, path.end(), epoch);
  if (error != std::errc() || end != path.end()) return std::nullopt;
  return CheckpointName{std::string(path.substr(0, dash)), epoch};
}

// The .params files of a prefix, by epoch.
std::map<int64_t, std::string> list_checkpoints(const fs::path& prefix) {
  std::map<int64_t, std::string> checkpoints;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(folder_of(prefix), no_folder)) {
    const fs::path file = entry.path().filename();
    const auto name = parse_params_path(file.native());
    if (name && name->prefix == prefix.filename()) {
      checkpoints[name->epoch] = prefix.parent_path() / file;
    }
  }
  return checkpoints;
}

// Empty if no epoch is asked for and the prefix has none.
std::string find_params(const std::string& prefix, std::optional<int64_t> epoch) {
  const auto checkpoints = list_checkpoints(prefix);
  if (!epoch) return checkpoints.empty() ? "" : checkpoints.rbegin()->second;
  if (checkpoints.contains(*epoch)) return checkpoints.at(*epoch);
  fail("there is no file '{}'{}", params_path(prefix, *epoch),
       checkpoints.empty() ? "" : fmt::format("; the latest is {}", checkpoints.rbegin()->first));
}

bool is_symbol_file(const std::string& path) {
  if (path.ends_with(".json")) return true;
  if (path.ends_with(kParamsSuffix)) return false;
  char first = 0;
  std::ifstream(path) >> first;
  return first == '{' || first == '\xEF';  // the second starts a byte order mark
}

[[noreturn]] void fail_without_epochs(const std::string& name) {
  fail("--epoch chooses among the checkpoints of a prefix, and '{}' is not one", name);
}

ModelFiles find_by_prefix(const std::string& name, std::optional<int64_t> epoch) {
  if (is_file(symbol_path(name))) return {symbol_path(name), find_params(name, epoch)};
  if (is_built_in(name)) {
    if (epoch) fail_without_epochs(name);
    return {};
  }
  if (is_folder(name)) {
    fail("'{}' is a folder; name the model's files in it, or their prefix", name);
  }
  fail("'{}' is not a file, a checkpoint prefix (there is no '{}') or a built-in network ({})",
       name, symbol_path(name), fmt::join(kBuiltInNetworks, ", "));
}

}  // namespace

ModelFiles find_model(const ModelFlags& flags, Companion companion) {
  const std::string& first = flags.names.front();
  if (flags.names.size() == 1 && is_onnx(first)) {
    if (flags.epoch) fail_without_epochs(first);
    return {first, first};
  }
  if (flags.names.size() == 1 && !is_file(first)) return find_by_prefix(first, flags.epoch);

  ModelFiles files;
  for (const std::string& path : flags.names) {
    if (!is_file(path)) fail("there is no file '{}'", path);
    std::string& slot = is_symbol_file(path) ? files.symbol : files.params;
    if (!slot.empty()) {
      fail("expected a symbol and its weights, but '{}' and '{}' are of one kind", slot, path);
    }
    slot = path;
  }

  if (files.params.empty() && first.ends_with(kSymbolSuffix)) {
    if (flags.epoch || companion == Companion::kEither) {
      files.params = find_params(first.substr(0, first.size() - kSymbolSuffix.size()), flags.epoch);
    }
  } else if (flags.epoch) {
    fail_without_epochs(first);
  } else if (files.symbol.empty() && companion != Companion::kNone) {
    const auto name = parse_params_path(first);
    if (!name || !is_file(symbol_path(name->prefix))) {
      fail("found no symbol for '{}'; name the model's JSON file as well", first);
    }
    files.symbol = symbol_path(name->prefix);
  }
  return files;
}

std::string params_path(const std::string& prefix, int64_t epoch) {
  return fmt::format("{}-{:04}{}", prefix, epoch, kParamsSuffix);
}

std::string state_path(const std::string& prefix, int64_t epoch) {
  return fmt::format("{}-{:04}.state", prefix, epoch);
}

std::string symbol_path(const std::string& prefix) { return prefix + std::string(kSymbolSuffix); }

std::optional<int64_t> latest_epoch(const std::string& prefix) {
  const auto checkpoints = list_checkpoints(prefix);
  return checkpoints.empty() ? std::nullopt : std::optional(checkpoints.rbegin()->first);
}

std::optional<int64_t> epoch_to_resume(const std::string& prefix) {
  std::optional<int64_t> whole;
  for (const auto& [epoch, path] : list_checkpoints(prefix)) {
    if (is_file(state_path(prefix, epoch))) whole = epoch;
  }
  return whole ? whole : latest_epoch(prefix);
}

void prepare_folder(const std::string& prefix) {
  if (!fs::path(prefix).has_filename()) {
    fail("--output takes the start of a file name, such as '{}name'", prefix);
  }
  const fs::path folder = folder_of(prefix);
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) fail("cannot write to the folder '{}': {}", folder.string(), error.message());
}

int64_t require_free_prefix(const std::string& prefix, const ModelFiles& source) {
  std::error_code error;
  const std::string latest = find_params(prefix, std::nullopt);
  if (!latest.empty() && !fs::equivalent(latest, source.params, error)) {
    fail("'{}' exists; choose another --output, or add --resume to go on from it", latest);
  }
  if (is_file(symbol_path(prefix)) && !fs::equivalent(symbol_path(prefix), source.symbol, error)) {
    fail("'{}' exists and is not this model's symbol; choose another --output",
         symbol_path(prefix));
  }
  return latest_epoch(prefix).value_or(0);
}

void require_replaceable(const std::string& prefix, const ModelFiles& source) {
  std::error_code error;
  if (fs::equivalent(symbol_path(prefix), source.symbol, error) ||
      fs::equivalent(params_path(prefix, 0), source.params, error)) {
    fail("'{}' is the model that is being read; choose another prefix", prefix);
  }
  if (latest_epoch(prefix) > 0)
    fail("'{}' exists; choose another prefix", find_params(prefix, std::nullopt));
}

std::string synset_path(const std::string& prefix) { return prefix + "-synset.txt"; }

std::string find_synset(const ModelFiles& files) {
  if (files.symbol.empty()) return "";
  if (files.symbol.ends_with(kSymbolSuffix)) {
    std::string own =
        synset_path(files.symbol.substr(0, files.symbol.size() - kSymbolSuffix.size()));
    if (is_file(own)) return own;
  }
  const std::string shared = fs::path(files.symbol).replace_filename("synset.txt");
  return is_file(shared) ? shared : "";
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !is_folder(path);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, to_lower(fs::path(path).extension())) > 0;
}

std::vector<std::string> read_lines(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && line.starts_with("\uFEFF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  if (!file.eof()) fail("cannot read '{}': {}", path, std::strerror(errno));
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

void write_file(const std::string& path, std::string_view text) {
  const std::string temporary = fs::path(path).replace_filename(fmt::format(".moxie-{}", getpid()));
  std::ofstream file(temporary, std::ios::binary);
  file << text;
  file.close();
  if (!file || std::rename(temporary.c_str(), path.c_str()) != 0) {
    const std::string reason = std::strerror(errno);
    std::remove(temporary.c_str());
    fail("cannot write '{}': {}", path, reason);
  }
}

}  // namespace moxie::cli
