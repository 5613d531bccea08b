// MXNet's symbol JSON.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "graph/symbol.h"

namespace moxie {

// These read every version of the format. `source` names the text in errors.
Symbol load_symbol(const std::string& path);
Symbol parse_symbol(std::string_view text, std::string_view source);

std::string to_json(const Symbol& symbol);
// Atomic: a failure leaves the old file whole.
void save_symbol(const std::string& path, const Symbol& symbol);

// Attributes that users and old files spell `lr_mult`, and that nodes keep as `__lr_mult__`.
inline constexpr std::array<std::string_view, 5> kHiddenKeys = {"ctx_group", "lr_mult", "wd_mult",
                                                                "force_mirroring", "mirror_stage"};

// "__lr_mult__" for "lr_mult". A key that is not a hidden one comes back as it is.
std::string stored_key(std::string_view key);
// "lr_mult" for "weight_lr_mult" and for "lr_mult". Empty if the key ends in no hidden key.
std::string_view hidden_suffix(std::string_view key);

}  // namespace moxie
