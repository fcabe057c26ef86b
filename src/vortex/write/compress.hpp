// Chooses encodings. Widths, exponents and the splitting of floats and times are chosen on a sample. Runs, repeats and
// dictionaries, which a sample hides, are counted in full and tried where they could win.
#pragma once

#include "vortex/write/encoded.hpp"

namespace squall::vortex {

/// What an array is not to try, because one above it has.
struct Without {
  bool dictionary = false, runs = false, sparse = false;
};

Encoded compress(const Values& values, Without without = {});

/// The same for a column of a fixed type of one word.
Encoded compress_as(const Type& type, const Values& values, Without without = {});

/// Gives an array the validity of `values`, if they have nulls.
Encoded with_nulls_of(const Values& values, Encoded encoded);

/// A few stretches from all over.
Values sample_of(const Values& values);

/// ALP, or else ALP-RD, or nothing if neither is shorter than the plain f32 or f64.
std::optional<Encoded> compress_floats(const Values& values, Without without);

}  // namespace squall::vortex
