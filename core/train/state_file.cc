#include "train/state_file.h"

#include <zlib.h>

#include "base/json.h"

#include "base/limits.h"
#include "base/text.h"
#include "train/loss_scale.h"

namespace moxie {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMagic = "MOXSTATE";
constexpr uint32_t kVersion = 1;
constexpr uint32_t kLongestDescription = 64 << 20;
// Leaves room to count on.
constexpr uint64_t kGreatestCount = uint64_t{1} << 62;
constexpr std::array<std::string_view, 4> kPhases = {"unused", "running", "over", "rolled_over"};

struct Header {
  std::array<char, kMagic.size()> magic;
  uint32_t version;
  uint32_t description_bytes;
};
static_assert(sizeof(Header) == 16);

class Checksum {
 public:
  void add(std::span<const std::byte> bytes) {
    // zlib starts afresh when it is given a null pointer.
    if (!bytes.empty()) {
      value_ = crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
  }
  uint32_t value() const { return value_; }

 private:
  uint32_t value_ = 0;
};

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

// As text, since JSON has no NaN and no infinity.
Json describe(double number) { return fmt::format("{}", number); }

Json describe(const std::vector<double>& numbers) {
  Json list = Json::array();
  for (const double number : numbers) list.push_back(describe(number));
  return list;
}

Json describe(const std::optional<IteratorPosition>& position) {
  if (!position) return nullptr;
  return {{"seed", position->seed},
          {"pass", position->pass},
          {"phase", kPhases.at(static_cast<size_t>(position->phase))},
          {"rows", position->rows},
          {"borrowed", position->borrowed},
          {"size", position->size ? Json(*position->size) : Json()}};
}

// Makes the description, which refers to arrays by their place in `arrays`.
struct Writer {
  std::vector<Array> arrays;

  size_t add(const Array& array) {
    arrays.push_back(array);
    return arrays.size() - 1;
  }

  Json updater(const UpdaterState& state) {
    Json weights = Json::object();
    for (const auto& [name, own] : state.arrays) {
      Json& places = weights[name] = Json::array();
      for (const Array& array : own) places.push_back(add(array));
    }
    Json json = {{"optimizer", state.optimizer},
                 {"options", state.options},
                 {"learning_rate", describe(state.learning_rate)},
                 {"updates", state.updates},
                 {"coefficients", describe(state.coefficients)},
                 {"weights", weights}};
    if (const auto& scale = state.loss_scale) {
      json["loss_scale"] = {{"factor", describe(scale->factor)}, {"streak", scale->streak}};
    }
    return json;
  }

  Json progress(const FitProgress& progress) {
    Json metrics = Json::array();
    for (const auto& [name, numbers] : progress.metrics) {
      metrics.push_back({{"name", name}, {"sums", describe(numbers)}});
    }
    Json best;
    if (progress.best) {
      best = {{"epoch", progress.best->epoch},
              {"value", describe(progress.best->value)},
              {"parameters", Json::object()}};
      for (const auto& [name, array] : progress.best->parameters) {
        best["parameters"][name] = add(array);
      }
    }
    return {{"epoch", progress.epoch},
            {"batches", progress.batches},
            {"metrics", metrics},
            {"best", best},
            {"epochs_without_gain", progress.epochs_without_gain},
            {"validation_iterator", describe(progress.validation_position)}};
  }

  Json exchange(const ExchangeState& state) {
    Json json = {{"residuals", Json::object()}, {"shard", Json::array()}};
    for (const auto& [name, array] : state.residuals) json["residuals"][name] = add(array);
    for (const UpdaterState& one : state.shard) json["shard"].push_back(updater(one));
    return json;
  }

  Json state(const TrainingState& state) {
    Json json = {{"updaters", Json::array()}, {"arrays", Json::array()}};
    for (const UpdaterState& one : state.updaters) json["updaters"].push_back(updater(one));
    if (state.parameters_checksum) {
      json["parameters_crc32"] = *state.parameters_checksum;
      json["random"] = {{"seed", state.random.seed}, {"devices", Json::array()}};
      for (const auto& [device, key] : state.random.by_device) {
        json["random"]["devices"].push_back(
            {{"device", device}, {"seed", key.seed}, {"stream", key.stream}});
      }
      json["iterator"] = describe(state.iterator);
      json["fit"] = state.progress ? progress(*state.progress) : Json();
      if (!state.exchanges.empty()) json["workers"] = state.workers;
      for (const ExchangeState& one : state.exchanges) json["exchanges"].push_back(exchange(one));
    }
    for (const Array& array : arrays) {
      json["arrays"].push_back(
          {{"dtype", format_as(array.dtype())},
           {"shape", std::vector<int64_t>(array.shape().begin(), array.shape().end())}});
    }
    return json;
  }
};

uint64_t whole(const Json& json, uint64_t greatest = std::numeric_limits<uint64_t>::max()) {
  MOXIE_REQUIRE(json.is_number_unsigned(), "expected a whole number of at least 0, found {}",
                json.is_number() ? json.dump() : json.type_name());
  MOXIE_REQUIRE(json.get<uint64_t>() <= greatest, "expected a number of at most {}, found {}",
                greatest, json.get<uint64_t>());
  return json.get<uint64_t>();
}

int64_t count(const Json& json) { return static_cast<int64_t>(whole(json, kGreatestCount)); }

const std::string& text(const Json& json) { return json.get_ref<const std::string&>(); }
const Json::array_t& list(const Json& json) { return json.get_ref<const Json::array_t&>(); }
const Json::object_t& members(const Json& json) { return json.get_ref<const Json::object_t&>(); }

double real(const Json& json) {
  const auto number = parse_real(text(json));
  MOXIE_REQUIRE(number, "expected a number, found {}", moxie::quoted(text(json)));
  return *number;
}

std::vector<double> reals(const Json& json) {
  std::vector<double> numbers;
  for (const Json& item : list(json)) numbers.push_back(real(item));
  return numbers;
}

std::optional<IteratorPosition> position(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const auto* const phase = std::ranges::find(kPhases, text(json.at("phase")));
  MOXIE_REQUIRE(phase != kPhases.end(), "expected the phase of an iterator, found {}",
                moxie::quoted(text(json.at("phase"))));
  const Json& size = json.at("size");
  return IteratorPosition{whole(json.at("seed")),
                          whole(json.at("pass")),
                          static_cast<IteratorPosition::Phase>(phase - kPhases.begin()),
                          count(json.at("rows")),
                          count(json.at("borrowed")),
                          size.is_null() ? std::nullopt : std::optional(count(size))};
}

void read_exactly(InputFile& file, void* destination, size_t bytes) {
  MOXIE_REQUIRE(bytes == 0 || file.read(destination, bytes) == bytes,
                "the file shrank while it was read");
}

struct Reader {
  std::vector<Array> arrays;

  // `bytes` is how many the file has for them.
  void read_arrays(const Json& types, InputFile& file, int64_t bytes) {
    for (const Json& json : list(types)) {
      TensorType type{Shape{}, dtype_from_name(text(json.at("dtype")))};
      MOXIE_REQUIRE(list(json.at("shape")).size() <= kMaxRank, "expected a rank of at most {}",
                    kMaxRank);
      for (const Json& extent : list(json.at("shape"))) type.shape.push_back(count(extent));
      MOXIE_REQUIRE(type.bytes() <= bytes, "expected {} bytes for an array of {}, found only {}",
                    type.bytes(), type, bytes);
      bytes -= type.bytes();
      arrays.emplace_back(type).write([&](std::span<std::byte> values) {
        read_exactly(file, values.data(), values.size());
        MOXIE_REQUIRE(type.dtype != DType::kBool ||
                          std::ranges::all_of(values, [](auto x) { return x <= std::byte{1}; }),
                      "expected only 0 and 1 in an array of bool");
      });
    }
    MOXIE_REQUIRE(bytes == 0, "expected the end of the arrays, found {} more bytes", bytes);
  }

  // Each is used once, so a small file cannot stand for much memory.
  Array take(const Json& json) {
    const uint64_t place = whole(json);
    MOXIE_REQUIRE(place < arrays.size() && !arrays[place].is_none(),
                  "expected the number of an unused array, found {}", place);
    return std::exchange(arrays[place], {});
  }

  UpdaterState updater(const Json& json) {
    UpdaterState state{.optimizer = text(json.at("optimizer")),
                       .learning_rate = real(json.at("learning_rate")),
                       .updates = count(json.at("updates")),
                       .coefficients = reals(json.at("coefficients"))};
    for (const auto& [key, value] : members(json.at("options"))) state.options[key] = text(value);
    for (const auto& [name, places] : members(json.at("weights"))) {
      std::vector<Array>& own = state.arrays[name];
      for (const Json& place : list(places)) own.push_back(take(place));
    }
    if (const auto scale = json.find("loss_scale"); scale != json.end()) {
      state.loss_scale = {real(scale->at("factor")), count(scale->at("streak"))};
      LossScale::check(*state.loss_scale);
    }
    return state;
  }

  FitProgress progress(const Json& json) {
    FitProgress progress{.epoch = count(json.at("epoch")),
                         .batches = count(json.at("batches")),
                         .epochs_without_gain = count(json.at("epochs_without_gain")),
                         .validation_position = position(json.at("validation_iterator"))};
    for (const Json& metric : list(json.at("metrics"))) {
      progress.metrics.push_back({text(metric.at("name")), reals(metric.at("sums"))});
    }
    if (const Json& best = json.at("best"); !best.is_null()) {
      progress.best = {count(best.at("epoch")), real(best.at("value"))};
      for (const auto& [name, place] : members(best.at("parameters"))) {
        progress.best->parameters[name] = take(place);
      }
    }
    return progress;
  }

  ExchangeState exchange(const Json& json) {
    ExchangeState state;
    for (const auto& [name, place] : members(json.at("residuals"))) {
      state.residuals[name] = take(place);
    }
    for (const Json& one : list(json.at("shard"))) state.shard.push_back(updater(one));
    return state;
  }

  TrainingState state(const Json& json) {
    TrainingState state;
    for (const Json& one : list(json.at("updaters"))) state.updaters.push_back(updater(one));
    if (!json.contains("parameters_crc32")) return state;
    state.parameters_checksum =
        whole(json.at("parameters_crc32"), std::numeric_limits<uint32_t>::max());
    state.random.seed = whole(json.at("random").at("seed"));
    for (const Json& device : list(json.at("random").at("devices"))) {
      state.random.by_device[whole(device.at("device"))] = {whole(device.at("seed")),
                                                            whole(device.at("stream"))};
    }
    state.iterator = position(json.at("iterator"));
    if (!json.at("fit").is_null()) state.progress = progress(json.at("fit"));
    if (!json.contains("workers")) return state;
    state.workers = count(json.at("workers"));
    for (const Json& one : list(json.at("exchanges"))) state.exchanges.push_back(exchange(one));
    return state;
  }
};

Header read_header(InputFile& file) {
  Header header{};
  const size_t length = file.read(&header, sizeof header);
  const std::string_view magic(header.magic.data(), std::min(length, kMagic.size()));
  MOXIE_REQUIRE(length > 0 && kMagic.starts_with(magic), ErrorKind::kValue,
                "expected a training state file, which starts with '{}', found {}", kMagic,
                length == 0 ? "an empty file" : moxie::quoted(magic));
  MOXIE_REQUIRE(header.version <= kVersion, ErrorKind::kValue,
                "expected a training state of format version {} or older, found version {}, which "
                "needs a newer Moxie",
                kVersion, header.version);
  const int64_t least = sizeof header + header.description_bytes + sizeof(uint32_t);
  MOXIE_REQUIRE(file.size() >= least, ErrorKind::kValue,
                "the file is truncated or damaged: expected at least {} bytes, found {}", least,
                file.size());
  return header;
}

void verify_checksum(const std::string& path) {
  InputFile file(path);
  Checksum checksum;
  std::vector<std::byte> chunk(1 << 16);
  for (int64_t left = file.size() - int64_t{sizeof(uint32_t)}; left > 0;
       left -= std::ssize(chunk)) {
    chunk.resize(std::min(left, std::ssize(chunk)));
    read_exactly(file, chunk.data(), chunk.size());
    checksum.add(chunk);
  }
  uint32_t stored = 0;
  read_exactly(file, &stored, sizeof stored);
  MOXIE_REQUIRE(stored == checksum.value(), ErrorKind::kValue,
                "the file is truncated or damaged: expected the checksum {:#010x}, found {:#010x}",
                checksum.value(), stored);
}

}  // namespace

uint32_t checksum_of(const Parameters& parameters) {
  Checksum checksum;
  const NamedArrays contents = join_parameters(parameters);
  for (size_t i = 0; i < contents.arrays.size(); ++i) {
    const Array& array = contents.arrays[i];
    checksum.add(std::as_bytes(std::span(contents.names[i])));
    checksum.add(bytes_of(static_cast<int32_t>(array.dtype())));
    for (const int64_t extent : array.shape()) checksum.add(bytes_of(extent));
    array.read([&](std::span<const std::byte> bytes) { checksum.add(bytes); });
  }
  return checksum.value();
}

void write_training_state(AtomicFile& file, const TrainingState& state) {
  Writer writer;
  const std::string description = in_context([] { return "expected names in UTF-8"; },
                                             [&] { return writer.state(state).dump(); });
  MOXIE_REQUIRE(description.size() <= kLongestDescription,
                "expected a description of at most {} bytes, found {}", kLongestDescription,
                description.size());
  Checksum checksum;
  const auto write = [&](std::span<const std::byte> bytes) {
    checksum.add(bytes);
    file.write(bytes);
  };
  Header header{{}, kVersion, static_cast<uint32_t>(description.size())};
  std::ranges::copy(kMagic, header.magic.begin());
  write(bytes_of(header));
  write(std::as_bytes(std::span(description)));
  for (const Array& array : writer.arrays) array.read(write);
  file.write(bytes_of(checksum.value()));
}

TrainingState read_training_state(const std::string& path) {
  InputFile file(path);
  const Header header = read_header(file);
  require_within(Limit::kFileBytes, file.size());
  verify_checksum(path);
  const auto read = [&] {
    MOXIE_REQUIRE(header.description_bytes <= kLongestDescription,
                  "expected a description of at most {} bytes, found {}", kLongestDescription,
                  header.description_bytes);
    std::string description(header.description_bytes, '\0');
    read_exactly(file, description.data(), description.size());
    require_json_within_limits(description);
    const Json json = Json::parse(description);
    Reader reader;
    reader.read_arrays(json.at("arrays"), file,
                       file.size() - sizeof header - description.size() - sizeof(uint32_t));
    return reader.state(json);
  };
  return in_context([] { return "the file is damaged"; }, read);
}

}  // namespace moxie
