// Prints, for each image, the number and the score of the greatest output of a model. The model
// gets RGB levels from 0 to 255, in a square of the given side.
#include <iostream>
#include <moxie/moxie.hpp>

namespace {

std::vector<float> pixels_of(const std::string& path, int64_t side) {
  const moxie::Array photo = moxie::invoke("_cvimread", {}, {{"filename", path}}).at(0);
  const moxie::Array square = moxie::ops::image_resize(photo, {.size = {side, side}});
  return moxie::ops::transpose(square, {.axes = {2, 0, 1}})
      .astype(moxie::DType::kFloat32)
      .to_vector();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) {
    throw std::invalid_argument("usage: classify_images PREFIX EPOCH SIDE IMAGE...");
  }
  const int64_t side = std::stoi(argv[3]);
  const auto predictor =
      moxie::Predictor::load(argv[1], std::stoi(argv[2]), {{"data", {1, 3, side, side}}});
  for (const char* path : std::span(argv + 4, argv + argc)) {
    const std::vector<float> scores = predictor(pixels_of(path, side));
    const auto best = std::ranges::max_element(scores);
    std::cout << path << ' ' << best - scores.begin() << ' ' << *best << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
