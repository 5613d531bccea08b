#pragma once

#include <functional>

#include "machine.h"

namespace emulator {

// Runs every thread of a grid: one block after another, the last first, and a block's threads in
// turn, each until it ends or must wait for others.
void run_blocks(Index blocks, Index threads, unsigned shared_bytes,
                const std::function<void(Machine&)>& kernel);

}  // namespace emulator
