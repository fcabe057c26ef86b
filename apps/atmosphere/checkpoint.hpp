// A checkpoint holds the whole state, so that any number of ranks can go on from it. docs/atmosphere.md has the format.
#pragma once

#include <filesystem>

#include "setup.hpp"
#include "state.hpp"

namespace squall::atmosphere {

/// Throws FileError unless a checkpoint can be written there without the loss of another run's.
void prepare_checkpoint(const Request& request);

/// The arrays are on the CPU. When it returns they are on the disk, and until then the file is as it was.
void write_checkpoint(const Setup& setup, std::int64_t step, const Arrays& arrays);

// These throw FileError if the file is no checkpoint, is of a later version, or is damaged.
Origin read_origin(const std::filesystem::path& path);
Arrays read_arrays(const std::filesystem::path& path);

/// Of the bits of CPU arrays, in the order of their names, as 16 hexadecimal digits.
std::string checksum_of(const Arrays& arrays);

}  // namespace squall::atmosphere
