#pragma once

#include <memory>

#include "nufft/cases.hpp"

namespace squall::bench {

/// One library's plan for a case.
class Contender {
 public:
  virtual ~Contender() = default;
  virtual void set_points() = 0;
  virtual void execute() = 0;
  virtual std::string describe() const = 0;
};

std::unique_ptr<Contender> plan_with_squall(const NufftCase& test, const NufftData& data, double tolerance,
                                            double upsampling);

/// Options of cuFINUFFT's, where 0 leaves it the choice.
struct PeerSetting {
  int method = 0;
  double upsampling = 0;
};

/// Those worth trying. The CPU's library has only its defaults.
std::vector<PeerSetting> finufft_settings(const NufftCase& test, Device device);

/// `library` is the path of libcufinufft or libfinufft, as the data's device needs. Throws FileError if it is not, and
/// ArgumentError if the library refuses the setting.
std::unique_ptr<Contender> plan_with_finufft(const std::string& library, const NufftCase& test, const NufftData& data,
                                             PeerSetting setting);

}  // namespace squall::bench
