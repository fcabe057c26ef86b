#include "nufft/contenders.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../../compat/finufft_options.hpp"
#include "core/memory.hpp"

namespace squall::bench {
namespace {

using Int = std::int64_t;

class SquallPlan final : public Contender {
 public:
  SquallPlan(const NufftCase& test, const NufftData& data, double tolerance, double upsampling)
      : data_(data),
        plan_(test.type, test.type == 3 ? std::vector<Int>() : test.modes,
              {.n_trans = test.vectors, .eps = tolerance, .dtype = test.dtype, .upsampfac = upsampling}) {}

  void set_points() override {
    plan_.setpts(data_.points[0], data_.points[1], data_.points[2], data_.frequencies[0], data_.frequencies[1],
                 data_.frequencies[2]);
  }
  void execute() override { plan_.execute(data_.input, data_.output); }
  std::string describe() const override {
    const nufft::Details details = plan_.details();
    return fmt::format("width {} on {}, {}", details.width, fmt::join(details.grid, "x"), details.method);
  }

 private:
  const NufftData data_;
  nufft::Plan plan_;
};

class FinufftPlan final : public Contender {
 public:
  FinufftPlan(const std::string& path, const NufftCase& test, const NufftData& data, PeerSetting setting)
      : test_(test),
        data_(data),
        setting_(setting),
        is_gpu_(data.input.device().is_gpu()),
        library_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw FileError(fmt::format("cannot load the peer: {}", dlerror()));
    // Later versions may have more options.
    struct {
      compat::GpuOptions known;
      std::array<std::byte, 256> room;
    } options{};
    function<void(void*)>("default_opts", false)(&options);
    if (is_gpu_) {
      options.known.gpu_method = setting.method;
      options.known.upsampfac = setting.upsampling;
      options.known.gpu_device_id = data.input.device().index();
    }
    std::vector<Int> modes(test.modes.rbegin(), test.modes.rend());
    modes.resize(3, 1);
    const auto make = [&]<class Real>(Real tolerance) {
      check(function<int(int, int, const Int*, int, int, Real, void**, void*)>("makeplan")(
          test.type, static_cast<int>(test.modes.size()), modes.data(), test.sign(), test.vectors, tolerance, &plan_,
          &options));
    };
    test.dtype == DType::c64 ? make(static_cast<float>(test.tolerance())) : make(test.tolerance());
    destroy_ = function<int(void*)>("destroy");
  }
  ~FinufftPlan() override { destroy_(plan_); }

  void set_points() override {
    const auto at = [&](const std::vector<Array>& arrays, std::size_t axis) -> void* {
      return axis < test_.modes.size() ? core::ArrayAccess::data(arrays[test_.modes.size() - 1 - axis]) : nullptr;
    };
    const auto set = [&]<class Count>(Count frequencies) {
      const std::vector<Array>&x = data_.points, &s = data_.frequencies;
      check(function<int(void*, Int, void*, void*, void*, Count, void*, void*, void*)>("setpts")(
          plan_, test_.points, at(x, 0), at(x, 1), at(x, 2), frequencies, at(s, 0), at(s, 1), at(s, 2)));
    };
    const Int frequencies = test_.type == 3 ? test_.points : 0;
    is_gpu_ ? set(static_cast<int>(frequencies)) : set(frequencies);
  }

  void execute() override {
    if (execute_ == nullptr) execute_ = function<int(void*, void*, void*)>("execute");
    void *from = core::ArrayAccess::data(data_.input), *to = core::ArrayAccess::data(data_.output);
    check(test_.type == 2 ? execute_(plan_, to, from) : execute_(plan_, from, to));
  }

  std::string describe() const override {
    return is_gpu_ ? fmt::format("gpu_method {}, upsampfac {}", setting_.method, setting_.upsampling)
                   : "default options";
  }

 private:
  template <class Function>
  Function* function(std::string_view name, bool has_precision = true) const {
    const std::string symbol =
        fmt::format("{}finufft{}_{}", is_gpu_ ? "cu" : "", has_precision && test_.dtype == DType::c64 ? "f" : "", name);
    void* found = dlsym(library_, symbol.c_str());
    if (found == nullptr) throw FileError(fmt::format("the peer has no {}, which this device needs", symbol));
    return reinterpret_cast<Function*>(found);
  }

  static void check(int code) {
    if (code > compat::eps_too_small) throw ArgumentError(fmt::format("the peer returned code {}", code));
  }

  const NufftCase& test_;
  const NufftData& data_;
  PeerSetting setting_;
  bool is_gpu_;
  void *library_, *plan_ = nullptr;
  int (*execute_)(void*, void*, void*) = nullptr;
  int (*destroy_)(void*) = nullptr;
};

}  // namespace

std::unique_ptr<Contender> plan_with_squall(const NufftCase& test, const NufftData& data, double tolerance,
                                            double upsampling) {
  return std::make_unique<SquallPlan>(test, data, tolerance, upsampling);
}

std::vector<PeerSetting> finufft_settings(const NufftCase& test, Device device) {
  if (!device.is_gpu()) return {{}};
  if (test.type == 3) return {{0, 0}, {3, 0}, {0, 2}, {1, 2}, {2, 2}, {3, 2}};
  return {{0, 0}, {1, 0}, {2, 0}, {3, 0}};
}

std::unique_ptr<Contender> plan_with_finufft(const std::string& library, const NufftCase& test, const NufftData& data,
                                             PeerSetting setting) {
  return std::make_unique<FinufftPlan>(library, test, data, setting);
}

}  // namespace squall::bench
