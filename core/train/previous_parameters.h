// A checkpoint's parameters and state are replaced one after the other. So that a crash in between
// loses nothing, the old parameters stay under a second name until both have been.
#pragma once

#include <string>

#include "base/function_ref.h"
#include "formats/checkpoint.h"

namespace moxie {

// `save` replaces the parameters, and then the state.
void save_over_previous(const std::string& params_path, const std::string& state_path,
                        FunctionRef<void()> save);

// The parameters from before a save that was cut short, if the state is still theirs, and otherwise
// those at `params_path`.
Parameters load_parameters_of_state(const std::string& params_path, const std::string& state_path);

}  // namespace moxie
