// moxie pack

#include <filesystem>

#include "commands.h"
#include "dataset.h"
#include "files.h"
#include "image_list.h"
#include "progress.h"
#include "text.h"

namespace moxie::cli {
namespace {

// The list would be replaced by one that is shuffled, or lacks some images.
void keep_source(const std::string& source, const std::string& prefix) {
  if (std::error_code absent; std::filesystem::equivalent(source, prefix + ".lst", absent)) {
    fail("'{}' would be replaced; choose another --output", source);
  }
}

void write_list(const ImageList& list, const std::string& prefix) {
  check(MoxieImageListSave(list.handle(), (prefix + ".lst").c_str()));
  fmt::println("Listed {} images in {}.lst", with_commas(std::ssize(list.entries)),
               printable(prefix));
}

void write_records(const ImageList& list, const std::string& prefix, const PackFlags& flags) {
  Options options{{"shuffle", flags.keeps_order ? "0" : "1"},
                  {"seed", std::to_string(flags.seed)},
                  {"skip_damaged", flags.images.skips_damaged ? "1" : "0"}};
  if (flags.passes_through) {
    options["pass_through"] = "1";
  } else {
    options["resize"] = std::to_string(flags.resize);
    options["center_crop"] = flags.crops ? "1" : "0";
    options["format"] = flags.format;
    options["quality"] = std::to_string(flags.quality);
  }

  const ListHandle handle = list.handle();
  int64_t packed = 0;
  int64_t skipped_count = 0;
  const char* const* skipped = nullptr;
  {
    ProgressBar bar("packing");
    const Stopwatch clock;
    Callback progress([&](int64_t done, int64_t total) {
      if (done > 0 && bar.is_due()) {
        const double speed = static_cast<double>(done) / clock.seconds();
        bar.draw(static_cast<double>(done) / static_cast<double>(total),
                 fmt::format("{} of {} images  {} left", with_commas(done), with_commas(total),
                             as_duration(static_cast<double>(total - done) / speed)));
      }
      return !stop_requested();
    });
    progress.check(MoxieImageListPack(handle, prefix.c_str(), options.size(), options.keys(),
                                      options.values(), Callback::call, &progress, &packed,
                                      &skipped_count, &skipped));
  }
  if (stop_requested() && packed == 0) {
    fmt::println(stderr, "moxie: stopped; {}.rec was not written", printable(prefix));
    stop();
  }
  report_skipped(skipped_count, std::span(skipped, skipped_count));
  fmt::println("Packed {} images{} into {}.rec, .idx and .lst", with_commas(packed),
               list.classes.empty() ? "" : fmt::format(" of {} classes", list.classes.size()),
               printable(prefix));
}

}  // namespace

void pack(const PackFlags& flags) {
  ImageList list = ImageList::read(flags.source, flags.images.root);
  if (is_folder(flags.source)) {
    const std::vector<std::string> unsorted = list.drop_unsorted();
    if (!unsorted.empty()) fmt::println("Leaving out {}: in no class", some_of(unsorted));
  }
  const std::vector<bool> is_held =
      draw_held_out(flags.holdout, std::ssize(list.entries), flags.seed);
  prepare_folder(flags.output);
  keep_source(flags.source, flags.output);
  if (flags.holdout > 0) keep_source(flags.source, flags.output + "-val");

  defer_stop_signals();
  for (const bool is_validation : {false, true}) {
    const ImageList part = list.select(is_held, is_validation);
    const std::string prefix = flags.output + (is_validation ? "-val" : "");
    if (part.entries.empty()) continue;
    flags.is_list_only ? write_list(part, prefix) : write_records(part, prefix, flags);
  }
}

}  // namespace moxie::cli
