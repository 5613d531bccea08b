// The command line of the moxie program. Scripts rely on these flags, so none may ever go.

#include <CLI/CLI.hpp>
#include <charconv>
#include <climits>
#include <cstring>

#include "api.h"
#include "commands.h"
#include "text.h"

namespace moxie::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// Also rewrites the number, since CLI11 would read the 0010 of a checkpoint's name as octal.
template <class Number>
CLI::Validator number_from(Number least, Number most, const std::string& expected) {
  const auto validate = [=](std::string& text) {
    Number value{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end || !(value >= least && value <= most)) {
      return fmt::format("expected {}, found '{}'", expected, text);
    }
    text = fmt::to_string(value);
    return std::string();
  };
  return {validate, ""};
}

template <class Target>
CLI::Option* add_whole(CLI::App& app, const char* flag, Target& target, int least,
                       const char* help) {
  const std::string expected = fmt::format("a whole number from {} to {}", least, INT_MAX);
  return app.add_option(flag, target, help)
      ->type_name("N")
      ->transform(number_from(least, INT_MAX, expected));
}

template <class Target>
CLI::Option* add_fraction(CLI::App& app, const char* flag, Target& target, const char* help) {
  return app.add_option(flag, target, help)
      ->type_name("X")
      ->transform(
          number_from(std::numeric_limits<double>::min(), 1.0, "a number above 0, up to 1"));
}

CLI::Option* add_holdout(CLI::App& app, auto& target, const char* help) {
  return app.add_option("--holdout", target, help)
      ->option_text("X")
      ->transform(number_from(0.0, 1.0, "a number from 0 to 1"));
}

CLI::Option* add_text(CLI::App& app, const char* flag, auto& target, const char* kind,
                      const char* help) {
  return app.add_option(flag, target, help)->option_text(kind);
}

// Takes a,b,c, and may be repeated.
CLI::Option* add_list(CLI::App& app, const char* flag, auto& target, const char* kind,
                      const char* help) {
  return add_text(app, flag, target, kind, help)->delimiter(',')->allow_extra_args(false);
}

CLI::Option* add_switch(CLI::App& app, const char* flag, bool& target, const char* help) {
  return app.add_flag(flag, target, help)->option_text(" ");
}

// An older CLI11 lays the help out in its own way.
void lay_out_help([[maybe_unused]] CLI::App& app, [[maybe_unused]] const std::string& usage) {
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 207
  app.usage("Usage: moxie " + usage + " [OPTIONS]");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->long_option_alignment_ratio(0.2F);
#endif
}

CLI::App& add_command(CLI::App& app, const char* name, const char* arguments,
                      const char* description, const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, description)->group("COMMANDS");
  lay_out_help(command, fmt::format("{} {}", name, arguments));
  command.footer("EXAMPLES:\n" + examples);
  return command;
}

void add_model(CLI::App& command, ModelFlags& model, bool is_required = true) {
  command
      .add_option("MODEL", model.names,
                  "A checkpoint prefix; a symbol's JSON file and a .params file, or one of them; "
                  "an .onnx file; or a built-in network: convnet, lenet, mlp")
      ->option_text(" ")
      ->expected(1, 2)
      ->required(is_required);
  add_whole(command, "--epoch", model.epoch, 0, "The prefix's checkpoint to load [the latest]");
  command
      .add_option("--shape", model.shapes,
                  "An input's shape, batch axis first, such as data=1,3,224,224; once for each "
                  "input that the model or the data does not settle")
      ->option_text("[NAME=]SHAPE")
      ->allow_extra_args(false);
}

void add_batch_size(CLI::App& command, ModelFlags& model, const std::string& otherwise) {
  add_whole(command, "--batch-size", model.batch_size, 1,
            fmt::format("Rows in a batch [{}]", otherwise).c_str());
}

void add_device(CLI::App& command, ModelFlags& model) {
  command
      .add_option("--device", model.device,
                  "cpu, gpu, or devices that share each batch, such as 'gpu(0), gpu(1)' [cpu]")
      ->option_text("NAME");
}

void add_precision(CLI::App& command, ModelFlags& model) {
  add_text(command, "--precision", model.precision, "NAME",
           "Mixed precision: float16 or bfloat16. Weights stay float32 [float32]")
      ->check(CLI::IsMember({"float32", "float16", "bfloat16"}));
}

void add_threads(CLI::App& command, std::optional<int>& threads) {
  add_whole(command, "--threads", threads, 1, "Threads to compute with [one for each core]")
      ->group("OPTIONS");
}

void add_table(CLI::App& command, TableFlags& table) {
  const CLI::Validator number = number_from<double>(
      std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max(), "a number, or mean");
  command.option_defaults()->group("CSV FILES");
  add_text(command, "--label", table.label, "COLUMN",
           "The column to predict: its name, or its number from 1");
  CLI::Option* columns =
      add_list(command, "--columns", table.columns, "A,B", "The columns to predict from");
  add_list(command, "--ignore", table.ignored, "A,B", "Columns to leave out")->excludes(columns);
  add_text(command, "--fill", table.fill, "X", "What a missing value stands for: a number, or mean")
      ->check([number](const std::string& text) { return text == "mean" ? "" : number(text); });
  add_whole(command, "--header-lines", table.header_lines, 0,
            "Lines to skip in each file [its titles and header]");
  add_text(command, "--separator", table.separator, "NAME", "comma, semicolon, tab or bar [auto]")
      ->check(CLI::IsMember({"auto", "comma", "semicolon", "tab", "bar"}));
  add_text(command, "--decimal-mark", table.decimal_mark, "NAME", "point or comma [auto]")
      ->check(CLI::IsMember({"auto", "point", "comma"}));
}

void add_image_source(CLI::App& command, ImageFlags& images) {
  add_text(command, "--root", images.root, "FOLDER", "Where a .lst file's paths start [beside it]");
  add_switch(command, "--skip-damaged", images.skips_damaged,
             "Leave out images that cannot be read, and count them");
}

// Options that are added after these come under the heading of images.
void add_data(CLI::App& command, DataFlags& data, bool takes_several) {
  add_text(
      command, "--data", data.paths, takes_several ? "PATH..." : "PATH",
      "A CSV file; a folder of images, with a subfolder for each class; an image; a .rec or .lst "
      "file; or a file or folder in MNIST's format")
      ->expected(1, takes_several ? -1 : 1)
      ->allow_extra_args(takes_several)
      ->required();
  add_text(command, "--label-file", data.label_file, "FILE",
           "Each row's label, for CSV or MNIST's format");
  add_table(command, data.table);
  command.option_defaults()->group("IMAGES");
  add_image_source(command, data.images);
  constexpr float kMost = std::numeric_limits<float>::max();
  add_list(command, "--mean", data.images.mean, "R,G,B",
           "Subtract this from pixels, which are from 0 to 255")
      ->check(number_from(-kMost, kMost, "a number"));
  add_list(command, "--std", data.images.deviation, "R,G,B", "Then divide them by this")
      ->check(number_from(std::numeric_limits<float>::min(), kMost, "a number above 0"));
}

CLI::App& add_pack(CLI::App& app, PackFlags& flags) {
  CLI::App& command = add_command(
      app, "pack", "SOURCE -o PREFIX", "Pack images into records, which are faster to read",
      "  moxie pack photos --resize 256 --holdout 0.1 -o packed/photos\n"
      "  moxie pack train.lst --root photos --pass-through -o packed/train");
  add_text(command, "SOURCE", flags.source, " ",
           "A folder of images, with a subfolder for each class; or a .lst file")
      ->required();
  add_text(command, "-o,--output", flags.output, "PREFIX",
           "Write PREFIX.rec, .idx, .lst and .classes")
      ->required();
  add_holdout(command, flags.holdout, "Put this share of the images into PREFIX-val instead");
  CLI::Option* as_is =
      add_switch(command, "--pass-through", flags.passes_through, "Store each file as it is");
  for (CLI::Option* option :
       {add_whole(command, "--resize", flags.resize, 1, "Scale the shorter side down to N pixels")
            ->option_text("N"),
        add_switch(command, "--center-crop", flags.crops, "Keep the square in the middle"),
        add_text(command, "--format", flags.format, "NAME", "jpeg or png [jpeg]")
            ->check(CLI::IsMember({"jpeg", "png"})),
        add_text(command, "--quality", flags.quality, "N", "Of JPEG, up to 100 [95]")
            ->transform(number_from(1, 100, "a whole number from 1 to 100"))}) {
    option->excludes(as_is);
  }
  add_switch(command, "--no-shuffle", flags.keeps_order, "Keep the order of the source");
  add_switch(command, "--list-only", flags.is_list_only, "Write only the .lst and .classes files");
  add_image_source(command, flags.images);
  add_whole(command, "--seed", flags.seed, 0, "Seeds the order, and the images held out [0]");
  return command;
}

CLI::App& add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command =
      add_command(app, "train", "[MODEL] --data PATH -o PREFIX",
                  "Train a new model, or fine-tune one that has weights",
                  "  moxie train --data flowers.csv --label species -o out/flowers\n"
                  "  moxie train --data photos -o out/photos\n"
                  "  moxie train resnet-0000.params --data photos --freeze -o out/tuned\n"
                  "  moxie train lenet --data fashion-mnist --epochs 6 -o out/lenet");
  add_model(command, flags.model, false);
  add_text(command, "-o,--output", flags.output, "PREFIX",
           "Save PREFIX-symbol.json and PREFIX-EPOCH.params")
      ->required();
  add_switch(command, "--resume", flags.resumes, "Go on from the latest checkpoint of --output");
  add_text(command, "--task", flags.task, "NAME", "classify or regress [as the labels suggest]")
      ->check(CLI::IsMember({"auto", "classify", "regress"}));
  add_data(command, flags.data, false);
  add_switch(command, "--no-augment", flags.skips_augmenting,
             "Do not crop and mirror images at random");

  command.option_defaults()->group("VALIDATION");
  CLI::Option* validation = add_text(command, "--val-data", flags.validation_path, "PATH",
                                     "Data to validate on after each epoch");
  add_text(command, "--val-label-file", flags.validation_label_file, "FILE",
           "The labels of --val-data")
      ->needs(validation);
  add_holdout(command, flags.holdout,
              "Validate on this share of --data instead [0.2 of image files, or with --label]")
      ->excludes(validation);
  add_whole(command, "--patience", flags.patience, 1,
            "Stop after N epochs that validate no better, and keep only the best [10, unless "
            "--epochs is given]");

  command.option_defaults()->group("FINE-TUNING");
  add_switch(command, "--new-head", flags.tuning.has_new_head,
             "Replace the last layer [if the data names other classes]");
  add_text(command, "--features", flags.tuning.features, "LAYER",
           "Replace all that follows this layer");
  add_switch(command, "--freeze", flags.tuning.freezes, "Train only the last layer");

  command.option_defaults()->group("LEARNING");
  add_whole(command, "--epochs", flags.epochs, 1,
            "Passes to make over the data [10, or up to 100 with validation]");
  add_device(command, flags.model);
  add_batch_size(command, flags.model,
                 fmt::format("{}, or fewer for little data", kDefaultBatchSize));
  command
      .add_option("--optimizer", flags.optimizer,
                  "Such as rmsprop, lamb, or sgd or nag with momentum 0.9 [adam]")
      ->option_text("NAME")
      ->check(CLI::IsMember({"adadelta", "adagrad", "adam", "adamax", "adamw", "dcasgd", "ftml",
                             "ftrl", "lamb", "nadam", "nag", "rmsprop", "sgd", "sgld", "signum"}));
  command
      .add_option("--learning-rate", flags.learning_rate,
                  "That of epoch 1 [by optimizer: adam 0.001, sgd 0.01]")
      ->type_name("X")
      ->transform(number_from<double>(std::numeric_limits<float>::min(),
                                      std::numeric_limits<float>::max(), "a number above 0"));
  add_fraction(command, "--lr-decay", flags.decay,
               "Multiplies the learning rate after each epoch [1]");
  add_precision(command, flags.model);
  add_whole(command, "--seed", flags.seed, 0, "Seeds the weights and the order of rows [0]");

  command.option_defaults()->group("SEVERAL PROCESSES");
  CLI::Option* store =
      add_text(command, "--kvstore", flags.job.kvstore, "NAME",
               "Under mpiexec: dist_sync, dist_device_sync or dist_async. Each worker then takes "
               "--batch-size rows of a batch [local]")
          ->check(
              CLI::IsMember({"local", "device", "dist_sync", "dist_device_sync", "dist_async"}));
  CLI::Option* compression = add_text(command, "--compression", flags.job.compression, "NAME",
                                      "Send gradients as bf16 or 2bit [none]")
                                 ->check(CLI::IsMember({"none", "bf16", "2bit"}))
                                 ->needs(store);
  add_text(command, "--threshold", flags.job.threshold, "X",
           "The magnitude that 2bit sends of a batch's summed gradient [0.5]")
      ->needs(compression);
  return command;
}

CLI::App& add_predict(CLI::App& app, PredictFlags& flags) {
  CLI::App& command =
      add_command(app, "predict", "MODEL --data PATH...",
                  "Print a model's predictions as CSV, and with labels its score",
                  "  moxie predict out/flowers --data new.csv\n"
                  "  moxie predict out/photos --data cat.jpg more-photos --top 3\n"
                  "  moxie predict net.json net.params --data x.csv --shape 1,3,32,32 --raw");
  add_model(command, flags.model);
  CLI::Option* top = add_whole(command, "--top", flags.top, 1, "Print the N best classes [1]");
  add_switch(command, "--raw", flags.raw, "Print every output value instead")
      ->excludes(top->option_text("N"));
  add_text(command, "--synset", flags.synset, "FILE",
           "A class name on each line [PREFIX-synset.txt or synset.txt]");
  add_device(command, flags.model);
  add_precision(command, flags.model);
  add_batch_size(command, flags.model, std::to_string(kDefaultBatchSize));
  add_data(command, flags.data, true);
  return command;
}

CLI::App& add_inspect(CLI::App& app, InspectFlags& flags) {
  CLI::App& command =
      add_command(app, "inspect", "MODEL", "List a model's layers, shapes, parameters and FLOPs",
                  "  moxie inspect resnet-symbol.json --shape data=1,3,224,224\n"
                  "  moxie inspect out/lenet-0006.params\n"
                  "  moxie inspect lenet --dot | dot -Tsvg > lenet.svg");
  add_model(command, flags.model);
  add_batch_size(command, flags.model, "as in --shape, or 1");
  command.add_flag("--dot", flags.dot, "Print the graph for Graphviz instead");
  return command;
}

CLI::App& add_bench(CLI::App& app, BenchFlags& flags) {
  CLI::App& command =
      add_command(app, "bench", "MODEL", "Measure a model's latency and throughput on random data",
                  "  moxie bench resnet-symbol.json --shape data=1,3,224,224 --profile\n"
                  "  moxie bench lenet --train --batch-size 64 --threads 1");
  add_model(command, flags.model);
  add_device(command, flags.model);
  add_precision(command, flags.model);
  add_batch_size(command, flags.model, "as in --shape, or 1");
  add_whole(command, "--runs", flags.runs, 1, "Runs to time [as many as fit in 3 seconds]");
  command.add_flag("--train", flags.train, "Time training steps with SGD, not inference");
  command.add_flag("--profile", flags.profile, "Also list the time of each kernel");
  add_whole(command, "--seed", flags.seed, 0, "Seeds the data, and weights if there are none [0]");
  return command;
}

CLI::App& add_convert(CLI::App& app, ConvertFlags& flags) {
  CLI::App& command =
      add_command(app, "convert", "MODEL TARGET",
                  "Convert a model from or to ONNX, or weights from or to safetensors",
                  "  moxie convert resnet.onnx out/resnet\n"
                  "  moxie convert out/lenet lenet.onnx --shape data=-1,1,28,28\n"
                  "  moxie convert out/lenet-0006.params lenet.safetensors");
  add_text(command, "FILES", flags.model.names, " ",
           "An .onnx file, a checkpoint's prefix or files, or a file of arrays; and then a prefix, "
           "or an .onnx, .params or .safetensors file to write")
      ->expected(2, 3)
      ->required();
  add_whole(command, "--epoch", flags.model.epoch, 0,
            "The prefix's checkpoint to load [the latest]");
  add_text(command, "--shape", flags.model.shapes, "[NAME=]SHAPE",
           "For ONNX: an input's shape, in which -1 leaves an axis open [as the model declares]")
      ->allow_extra_args(false);
  return command;
}

CLI::App& add_quantize(CLI::App& app, QuantizeFlags& flags) {
  CLI::App& command = add_command(
      app, "quantize", "MODEL --data PATH -o PREFIX",
      "Make a model that computes in 8 bits, calibrated on some data",
      "  moxie quantize out/photos --data photos -o out/photos-int8\n"
      "  moxie quantize resnet.onnx --data photos --mean 124,116,104 --std 58,57,57 -o out/resnet");
  add_model(command, flags.model);
  add_text(command, "-o,--output", flags.output, "PREFIX",
           "Save PREFIX-symbol.json and PREFIX-0000.params")
      ->required();
  add_whole(command, "--rows", flags.rows, 1, "Rows to calibrate on, drawn at random [256]");
  add_list(command, "--exclude", flags.excluded, "A,B", "Layers to leave in float32");
  add_data(command, flags.data, false);
  return command;
}

int report(std::string_view message, int status) {
  std::fflush(stdout);
  std::fputs(fmt::format("moxie: {}\n", printable(message)).c_str(), stderr);
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Moxie trains, runs, inspects, times and converts neural networks.", "moxie");
  lay_out_help(app, "COMMAND");
  app.footer("'moxie COMMAND --help' has the options of a command, and examples.");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", [] {
    const char* version = nullptr;
    check(MoxieGetVersion(&version));
    return fmt::format("moxie {}", version);
  });

  PackFlags pack_flags;
  TrainFlags train_flags;
  PredictFlags predict_flags;
  InspectFlags inspect_flags;
  BenchFlags bench_flags;
  ConvertFlags convert_flags;
  QuantizeFlags quantize_flags;
  CLI::App& pack_command = add_pack(app, pack_flags);
  CLI::App& train_command = add_train(app, train_flags);
  CLI::App& predict_command = add_predict(app, predict_flags);
  CLI::App& inspect_command = add_inspect(app, inspect_flags);
  CLI::App& bench_command = add_bench(app, bench_flags);
  CLI::App& convert_command = add_convert(app, convert_flags);
  CLI::App& quantize_command = add_quantize(app, quantize_flags);
  std::optional<int> threads;
  for (CLI::App* command :
       {&pack_command, &train_command, &predict_command, &bench_command, &quantize_command}) {
    add_threads(*command, threads);
  }

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    return report(fmt::format("{}; see 'moxie {}--help'", error.what(), command), kBadUsage);
  }

  if (threads) check(MXSetNumOMPThreads(*threads));
  if (pack_command) pack(pack_flags);
  if (train_command) train(train_flags);
  if (predict_command) predict(predict_flags);
  if (inspect_command) inspect(inspect_flags);
  if (bench_command) bench(bench_flags);
  if (convert_command) convert(convert_flags);
  if (quantize_command) quantize(quantize_flags);
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    fail("cannot write the output: {}", std::strerror(errno));
  }
  return 0;
}

}  // namespace
}  // namespace moxie::cli

int main(int argc, char** argv) {
  using namespace moxie::cli;
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}
