#include <cstring>
#include <system_error>

#include "gil.hpp"
#include "runtime/cufft.hpp"
#include "runtime/gpu.hpp"
#include "squall/squall.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

/// A compiler's log, or a path, need not be UTF-8.
void raise_as(const char* name, const std::exception& error) {
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"));
  if (message.is_valid()) PyErr_SetObject(nb::module_::import_("squall._errors").attr(name).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ArgumentError& error) {
    raise_as("ArgumentError", error);
  } catch (const RangeError& error) {
    raise_as("RangeError", error);
  } catch (const TraceError& error) {
    raise_as("TraceError", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const MemoryError& error) {
    raise_as("MemoryError", error);
  } catch (const CompileError& error) {
    raise_as("CompileError", error);
  } catch (const FileError& error) {
    raise_as("FileError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  } catch (const std::system_error& error) {
    raise_as("Error", error);
  } catch (const nb::cast_error&) {
    PyErr_SetString(PyExc_TypeError, "an object of Squall's was used without having been initialised");
  }
}

void bind_system(nb::module_& module) {
  using namespace nb::literals;
  module.def("version", version, "Squall's version, such as '0.1.0'.");
  module.def("gpu_count", gpu_count, nb::call_guard<WithoutGil>(),
             "The number of usable GPUs: 0 without a driver, or in a build without CUDA.");
  module.def(
      "best_device", [] { return best_device().name(); }, nb::call_guard<WithoutGil>(),
      "'gpu:0' if there is a GPU, else 'cpu'.");
  module.def("cuda_major_version", runtime::gpu::cuda_major_version);
  module.def(
      "add_library_folder", [](const nb::bytes& folder) { runtime::gpu::add_library_folder(folder.c_str()); },
      "folder"_a);
  module.def("compiler_version", runtime::gpu::compiler_version, nb::call_guard<WithoutGil>());
  module.def("fft_version", runtime::gpu::fft_version, nb::call_guard<WithoutGil>());
}

}  // namespace
}  // namespace squall::python

NB_MODULE(_core, module) {
  using namespace squall::python;
  // Programs and arrays in other modules' globals outlive this one, which is no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.doc() = "The native part of Squall. Import its names from `squall`.";
  bind_dims(module);
  bind_fields(module);
  bind_connectivity(module);
  bind_functions(module);
  bind_loops(module);
  bind_arrays(module);
  bind_streams(module);
  bind_reports(module);
  bind_programs(module);
  bind_matrices(module);
  bind_implicit(module);
  bind_mesh(module);
  bind_mesh_files(module);
  bind_nufft(module);
  bind_vortex(module);
  bind_distributed(module);
  bind_bench(module);
  bind_system(module);
}
