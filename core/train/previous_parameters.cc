#include "train/previous_parameters.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "train/state_file.h"

namespace moxie {
namespace {

std::string previous_path(const std::string& params_path) { return params_path + ".previous"; }

Parameters load(const std::string& path) {
  return split_parameters(load_params(path), quoted_path(path));
}

std::optional<Parameters> previous_in_use(const std::string& path, const std::string& state_path) {
  if (access(path.c_str(), F_OK) != 0 || access(state_path.c_str(), F_OK) != 0) return {};
  Parameters parameters = load(path);
  const TrainingState state = in_file(state_path, [&] { return read_training_state(state_path); });
  if (state.parameters_checksum != checksum_of(parameters)) return {};
  return parameters;
}

}  // namespace

void save_over_previous(const std::string& params_path, const std::string& state_path,
                        FunctionRef<void()> save) {
  const std::string previous = previous_path(params_path);
  if (!previous_in_use(previous, state_path)) {
    unlink(previous.c_str());
    // This fails if there is nothing to keep, or if the file system has no hard links.
    std::ignore =
        linkat(AT_FDCWD, params_path.c_str(), AT_FDCWD, previous.c_str(), AT_SYMLINK_FOLLOW);
  }
  try {
    save();
  } catch (...) {
    std::error_code missing;
    if (std::filesystem::equivalent(previous, params_path, missing)) unlink(previous.c_str());
    throw;
  }
  unlink(previous.c_str());
}

Parameters load_parameters_of_state(const std::string& params_path, const std::string& state_path) {
  std::optional<Parameters> previous = previous_in_use(previous_path(params_path), state_path);
  return previous ? std::move(*previous) : load(params_path);
}

}  // namespace moxie
