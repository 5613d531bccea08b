#include "formats/checkpoint.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/symbol_json.h"

namespace moxie {
namespace {

constexpr std::pair<std::string_view, ArrayMap Parameters::*> kPrefixes[] = {
    {"arg:", &Parameters::arguments}, {"aux:", &Parameters::auxiliary_states}};

}  // namespace

Parameters split_parameters(const NamedArrays& contents, std::string_view source) {
  Parameters parameters;
  for (size_t i = 0; i < contents.names.size(); ++i) {
    const std::string& name = contents.names[i];
    for (const auto& [prefix, arrays] : kPrefixes) {
      if (name.starts_with(prefix)) {
        (parameters.*arrays)[name.substr(prefix.size())] = contents.arrays[i];
      }
    }
  }
  if (parameters.arguments.empty() && parameters.auxiliary_states.empty()) {
    MOXIE_REQUIRE(contents.arrays.empty(),
                  "{}: expected arrays named 'arg:NAME' or 'aux:NAME', as a checkpoint or Gluon's "
                  "export has them, found {}",
                  source,
                  contents.names.empty() ? "no names" : "names like " + quoted(contents.names[0]));
  }
  return parameters;
}

NamedArrays join_parameters(const Parameters& parameters) {
  NamedArrays contents;
  for (const auto& [prefix, arrays] : kPrefixes) {
    for (const auto& [name, array] : parameters.*arrays) {
      contents.names.push_back(std::string(prefix) + name);
      contents.arrays.push_back(array);
    }
  }
  return contents;
}

std::string checkpoint_symbol_path(const std::string& prefix) { return prefix + "-symbol.json"; }

std::string checkpoint_params_path(const std::string& prefix, int epoch) {
  MOXIE_REQUIRE(epoch >= 0, "expected an epoch of at least 0, found {}", epoch);
  return fmt::format("{}-{:04}.params", prefix, epoch);
}

Checkpoint load_checkpoint(const std::string& prefix, int epoch) {
  const std::string params_path = checkpoint_params_path(prefix, epoch);
  return {load_symbol(checkpoint_symbol_path(prefix)),
          split_parameters(load_params(params_path), quoted_path(params_path))};
}

void save_checkpoint(const std::string& prefix, int epoch, const Checkpoint& checkpoint) {
  const std::string symbol_path = checkpoint_symbol_path(prefix);
  const std::string params_path = checkpoint_params_path(prefix, epoch);
  AtomicFile symbol = in_file(symbol_path, [&] { return AtomicFile(symbol_path); });
  in_file(symbol_path, [&] {
    symbol.write(to_json(checkpoint.symbol));
    symbol.finish();
  });
  save_params(params_path, join_parameters(checkpoint.parameters));
  in_file(symbol_path, [&] { symbol.commit(); });
}

}  // namespace moxie
