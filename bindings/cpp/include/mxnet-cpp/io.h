#pragma once

#include <mxnet-cpp/ndarray.h>

namespace mxnet {
namespace cpp {

class DataBatch {
 public:
  NDArray data;
  NDArray label;
  int pad_num;  ///< How many of the last rows only fill it up.
  std::vector<int> index;
};

class DataIter {
 public:
  virtual ~DataIter() = default;

  virtual void BeforeFirst() = 0;
  virtual bool Next() = 0;
  virtual NDArray GetData() = 0;
  virtual NDArray GetLabel() = 0;
  virtual int GetPadNum() = 0;
  virtual std::vector<int> GetIndex() = 0;

  DataBatch GetDataBatch() { return {GetData(), GetLabel(), GetPadNum(), GetIndex()}; }
  void Reset() { BeforeFirst(); }
};

/// One of the library's iterators, such as "MNISTIter". Copies share their position.
class MXDataIter : public DataIter {
 public:
  explicit MXDataIter(const std::string& mxdataiter_type)
      : creator_(moxie_detail::iterator_named(mxdataiter_type)) {}

  template <class T>
  MXDataIter& SetParam(const std::string& name, const T& value) {
    options_[name] = value;
    return *this;
  }
  /// Opens the iterator, with the parameters that were set.
  MXDataIter CreateDataIter() {
    *opened_ =
        Handle(moxie_detail::ask_with<DataIterHandle>(options_, MXDataIterCreateIter, creator_));
    return *this;
  }

  void BeforeFirst() override { moxie_detail::check(MXDataIterBeforeFirst(handle())); }
  bool Next() override { return moxie_detail::ask<int>(MXDataIterNext, handle()) != 0; }
  /// The next batch may overwrite the arrays of these two.
  NDArray GetData() override {
    return NDArray(moxie_detail::ask<NDArrayHandle>(MXDataIterGetData, handle()));
  }
  NDArray GetLabel() override {
    return NDArray(moxie_detail::ask<NDArrayHandle>(MXDataIterGetLabel, handle()));
  }
  int GetPadNum() override { return moxie_detail::ask<int>(MXDataIterGetPadNum, handle()); }
  std::vector<int> GetIndex() override {
    uint64_t* index = nullptr;
    const auto count = moxie_detail::ask<uint64_t>(MXDataIterGetIndex, handle(), &index);
    return {index, index + count};
  }

 private:
  using Handle = ::moxie::ownership::Handle<DataIterHandle, MXDataIterFree>;

  DataIterHandle handle() const {
    if (!opened_->handle()) moxie_detail::fail("the iterator is not open; call CreateDataIter");
    return opened_->handle();
  }

  DataIterCreator creator_;
  ::moxie::Options options_;
  std::shared_ptr<Handle> opened_ = std::make_shared<Handle>();
};

}  // namespace cpp
}  // namespace mxnet
