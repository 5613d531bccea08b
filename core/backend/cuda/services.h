#pragma once

#include "backend/gpu_services.h"

namespace moxie::cuda {

class Services final : public GpuServices {
 public:
  std::shared_ptr<UserModule> compile(std::string source, std::vector<std::string> options,
                                      std::vector<std::string> exports) override;
  std::unique_ptr<Communicator> connect(std::span<Accelerator* const> gpus,
                                        const Peers& peers) override;
};

}  // namespace moxie::cuda
