// nlohmann/json, which the core includes only through this header.
//
// Its destructor allocates a stack, and so ends the process if memory has run out. The
// specializations here replace that part of it.
#pragma once

#include <nlohmann/json.hpp>

template <>
void nlohmann::json::json_value::destroy(value_t t);

template <>
void nlohmann::ordered_json::json_value::destroy(value_t t);
