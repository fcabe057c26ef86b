#include "checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/files.hpp"
#include "runtime/replace_file.hpp"

namespace squall::atmosphere {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view magic = "squall-checkpoint";
constexpr int format_version = 1;
constexpr std::size_t longest_line = 1 << 16;

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size())); }

template <class T>
std::string bytes_as(const Array& array) {
  const std::vector<T> values = array.to_vector<T>();
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string bytes_of(const Array& array) {
  return array.dtype() == DType::f32 ? bytes_as<float>(array) : bytes_as<double>(array);
}

void require(bool has_worked) {
  if (!has_worked) throw FileError(std::strerror(errno));
}

/// Reads a file from its start, and puts its name on what goes wrong.
class Reader {
 public:
  explicit Reader(const fs::path& path) : path_(path), file_(path, std::ios::binary) {
    if (!file_) fail(std::strerror(errno));
    std::istringstream first(line());
    std::string word, hash;
    int version = 0;
    if (!(first >> word >> version) || word != magic) fail("it is not a checkpoint of squall run");
    if (version != format_version)
      fail(fmt::format("it has version {} of the format, but this Squall reads version {}", version, format_version));
    first >> hash;
    const std::string text = line();
    header_ = json::parse(text, nullptr, false);
    if (hash != hash_of(text) || !header_.is_object()) fail("it is damaged: its header does not match its checksum");
  }

  template <class Read>
  auto with_header(const Read& read) {
    try {
      return read(header_);
    } catch (const json::exception& error) {
      fail(fmt::format("its header is not valid: {}", error.what()));
    }
  }

  Array array(const json& entry) {
    std::vector<Range> ranges;
    double count = 1;
    for (const json& side : entry.at("shape"))
      count *= static_cast<double>(
          ranges.emplace_back(Dim(side.at(0).get<std::string>()).range(0, side.at(1).get<std::int64_t>())).size());
    const DType dtype = entry.at("dtype") == "f32" ? DType::f32 : DType::f64;
    const std::string name = entry.at("name");
    if (count * size_of(dtype) > static_cast<double>(fs::file_size(path_) - file_.tellg()))
      fail(fmt::format("it is damaged: it ends within '{}'", name));
    Array values = empty(dtype, ranges);
    char* start = dtype == DType::f32 ? reinterpret_cast<char*>(values.data<float>())
                                      : reinterpret_cast<char*>(values.data<double>());
    const std::int64_t bytes = values.size() * size_of(dtype);
    if (!file_.read(start, bytes) || entry.at("checksum") != hash_of({start, start + bytes}))
      fail(fmt::format("it is damaged: '{}' does not match its checksum", name));
    return values;
  }

 private:
  std::string line() {
    std::string text(longest_line, '\0');
    file_.getline(text.data(), longest_line);
    return text.substr(0, text.find('\0'));
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw FileError(fmt::format("cannot restart from '{}': {}", path_.string(), why));
  }

  fs::path path_;
  std::ifstream file_;
  json header_;
};

}  // namespace

void prepare_checkpoint(const Request& request) {
  const fs::path path = request.checkpoint;
  std::error_code error;
  if (fs::exists(path, error) && !fs::equivalent(path, request.restart, error)) {
    throw FileError(fmt::format(
        "the checkpoint '{0}' exists already. Go on from it with --restart '{0}', or remove it.", path.string()));
  }
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw FileError(fmt::format("cannot write the checkpoint '{}': {}", path.string(), error.message()));
}

void write_checkpoint(const Setup& setup, std::int64_t step, const Arrays& arrays) {
  json header{{"case", setup.problem.name},
              {"precision", name_of(setup.dtype)},
              {"columns", setup.columns},
              {"levels", setup.levels},
              {"dx_m", setup.dx},
              {"dz_m", setup.dz},
              {"dt_s", setup.dt},
              {"whole_time_s", setup.whole_time},
              {"step", step}};
  std::vector<std::string> payloads;
  for (const auto& [name, values] : arrays) {
    json shape = json::array();
    for (const Range& range : values.ranges()) shape.push_back(json::array({range.dim.name(), range.size()}));
    header["arrays"].push_back({{"name", name},
                                {"dtype", name_of(values.dtype())},
                                {"shape", shape},
                                {"checksum", hash_of(payloads.emplace_back(bytes_of(values)))}});
  }
  const std::string text = header.dump();
  runtime::replace_file(setup.checkpoint, [&](const fs::path& partial) {
    const runtime::Descriptor file(open(partial.c_str(), O_WRONLY | O_CLOEXEC));
    require(file.number() >= 0 &&
            file.write_all(fmt::format("{} {} {}\n{}\n", magic, format_version, hash_of(text), text)));
    for (const std::string& payload : payloads) require(file.write_all(payload));
    // Otherwise a power cut could leave the new name on bytes that were never written.
    require(fsync(file.number()) == 0);
  });
  (void)fsync(
      runtime::Descriptor(open(fs::canonical(setup.checkpoint).parent_path().c_str(), O_RDONLY | O_CLOEXEC)).number());
}

Origin read_origin(const fs::path& path) {
  return Reader(path).with_header([](const json& header) {
    return Origin{header.at("case"),   header.at("precision"), header.at("columns"),
                  header.at("levels"), header.at("step"),      header.at("dx_m"),
                  header.at("dz_m"),   header.at("dt_s"),      header.at("whole_time_s")};
  });
}

Arrays read_arrays(const fs::path& path) {
  Reader reader(path);
  return reader.with_header([&](const json& header) {
    Arrays arrays;
    for (const json& entry : header.at("arrays")) arrays.emplace(entry.at("name"), reader.array(entry));
    return arrays;
  });
}

std::string checksum_of(const Arrays& arrays) {
  std::string hashes;
  for (const auto& [name, values] : arrays) hashes += hash_of(bytes_of(values));
  return hash_of(hashes);
}

}  // namespace squall::atmosphere
