// The time that each kernel of each node takes, summed over the whole process.
#pragma once

#include <string>

namespace moxie {

// Both wait for queued work first. Starting forgets the last profile.
void start_kernel_profile();
void stop_kernel_profile();

// As MoxieProfileGet describes it.
std::string kernel_profile_json();

}  // namespace moxie
