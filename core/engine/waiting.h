#pragma once

namespace moxie::engine {

// Whether some thread is blocked until queued work ends, which leaves its share of the cores idle.
bool has_waiting_caller();

}  // namespace moxie::engine
