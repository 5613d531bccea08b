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

CLI::App& add_command(CLI::App& app, const char* name, const char* description, ModelFlags& model,
                      const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, description)->group("COMMANDS");
  command.usage(fmt::format("Usage: moxie {} MODEL [OPTIONS]", name));
  command.footer("EXAMPLES:\n" + examples);
  command
      .add_option("MODEL", model.names,
                  "A checkpoint prefix; a symbol's JSON file and a .params file, or one of them; "
                  "or a built-in network: lenet, mlp")
      ->option_text(" ")
      ->expected(1, 2)
      ->required();
  add_whole(command, "--epoch", model.epoch, 0, "The prefix's checkpoint to load [the latest]");
  command
      .add_option("--shape", model.shapes,
                  "An input's shape, batch axis first, such as data=1,3,224,224; once for each "
                  "input that the model or the data does not settle")
      ->option_text("[NAME=]SHAPE")
      ->allow_extra_args(false);
  return command;
}

void add_batch_size(CLI::App& command, ModelFlags& model, bool reads_data) {
  const std::string help =
      fmt::format("Rows in a batch [{}]",
                  reads_data ? std::to_string(kDefaultBatchSize) : "as in --shape, or 1");
  add_whole(command, "--batch-size", model.batch_size, 1, help.c_str());
}

void add_threads(CLI::App& command, std::optional<int>& threads) {
  add_whole(command, "--threads", threads, 1, "Threads to compute with [one for each core]");
}

void add_data(CLI::App& command, DataFlags& data, CsvFlags& csv, std::string_view split) {
  command
      .add_option("--data", data.path,
                  fmt::format("A CSV file of numbers, an MNIST-format image file, or an "
                              "MNIST-format folder, whose {} files are read",
                              split))
      ->type_name("PATH")
      ->required();
  command
      .add_option("--label-file", data.label_file, "Each row's class, from 0, in the same format")
      ->type_name("FILE");
  add_whole(command, "--header-lines", csv.header_lines, 0,
            "Lines to skip in each CSV file [its titles and header]");
  command.add_option("--decimal-mark", csv.decimal_mark, "Of CSV numbers: point or comma [auto]")
      ->option_text("NAME")
      ->check(CLI::IsMember({"auto", "point", "comma"}));
}

CLI::App& add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command = add_command(
      app, "train", "Train a classifier, and save a checkpoint after each epoch", flags.model,
      "  moxie train lenet --data fashion-mnist --epochs 6 --output out/lenet\n"
      "  moxie train mlp --data x.csv --label-file y.csv --holdout 0.1 -o out/mlp");
  add_data(command, flags.data, flags.csv, "train-*");
  command
      .add_option("-o,--output", flags.output, "Save PREFIX-symbol.json and PREFIX-EPOCH.params")
      ->type_name("PREFIX")
      ->required();
  CLI::Option* validation =
      command
          .add_option("--val-data", flags.validation.path,
                      "Data to validate on after each epoch; of a folder, the t10k-* files")
          ->option_text("PATH");
  command.add_option("--val-label-file", flags.validation.label_file, "The labels of --val-data")
      ->option_text("FILE")
      ->needs(validation);
  add_fraction(command, "--holdout", flags.holdout, "Validate on this share of --data instead")
      ->option_text("X")
      ->excludes(validation);
  add_whole(command, "--epochs", flags.epochs, 1, "Passes to make over the data [10]");
  add_batch_size(command, flags.model, true);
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
  add_whole(command, "--seed", flags.seed, 0, "Seeds the weights and the order of rows [0]");
  return command;
}

CLI::App& add_predict(CLI::App& app, PredictFlags& flags) {
  CLI::App& command =
      add_command(app, "predict",
                  "Print a model's predictions as CSV, and with labels its accuracy", flags.model,
                  "  moxie predict out/lenet --data fashion-mnist --top 3\n"
                  "  moxie predict net.json net.params --data x.csv --shape 1,3,32,32 --raw");
  add_data(command, flags.data, flags.csv, "t10k-*");
  CLI::Option* top = add_whole(command, "--top", flags.top, 1, "Print the N best classes [1]");
  command.add_flag("--raw", flags.raw, "Print every output value instead")
      ->excludes(top->option_text("N"))
      ->option_text(" ");
  add_batch_size(command, flags.model, true);
  return command;
}

CLI::App& add_inspect(CLI::App& app, InspectFlags& flags) {
  CLI::App& command = add_command(
      app, "inspect", "List a model's layers, shapes, parameters and FLOPs", flags.model,
      "  moxie inspect resnet-symbol.json --shape data=1,3,224,224\n"
      "  moxie inspect out/lenet-0006.params\n"
      "  moxie inspect lenet --dot | dot -Tsvg > lenet.svg");
  add_batch_size(command, flags.model, false);
  command.add_flag("--dot", flags.dot, "Print the graph for Graphviz instead");
  return command;
}

CLI::App& add_bench(CLI::App& app, BenchFlags& flags) {
  CLI::App& command = add_command(
      app, "bench", "Measure a model's latency and throughput on random data", flags.model,
      "  moxie bench resnet-symbol.json --shape data=1,3,224,224 --profile\n"
      "  moxie bench lenet --train --batch-size 64 --threads 1");
  add_batch_size(command, flags.model, false);
  add_whole(command, "--runs", flags.runs, 1, "Runs to time [as many as fit in 3 seconds]");
  command.add_flag("--train", flags.train, "Time training steps with SGD, not inference");
  command.add_flag("--profile", flags.profile, "Also list the time of each kernel");
  add_whole(command, "--seed", flags.seed, 0, "Seeds the data, and weights if there are none [0]");
  return command;
}

int report(std::string_view message, int status) {
  std::fflush(stdout);
  std::fputs(fmt::format("moxie: {}\n", printable(message)).c_str(), stderr);
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Moxie trains, runs, inspects and times neural networks.", "moxie");
  app.usage("Usage: moxie COMMAND MODEL [OPTIONS]");
  app.footer("'moxie COMMAND --help' has the options of a command, and examples.");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->long_option_alignment_ratio(0.2F);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", [] {
    const char* version = nullptr;
    check(MoxieGetVersion(&version));
    return fmt::format("moxie {}", version);
  });

  TrainFlags train_flags;
  PredictFlags predict_flags;
  InspectFlags inspect_flags;
  BenchFlags bench_flags;
  CLI::App& train_command = add_train(app, train_flags);
  CLI::App& predict_command = add_predict(app, predict_flags);
  CLI::App& inspect_command = add_inspect(app, inspect_flags);
  CLI::App& bench_command = add_bench(app, bench_flags);
  std::optional<int> threads;
  for (CLI::App* command : {&train_command, &predict_command, &bench_command}) {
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
  if (train_command) train(train_flags);
  if (predict_command) predict(predict_flags);
  if (inspect_command) inspect(inspect_flags);
  if (bench_command) bench(bench_flags);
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
