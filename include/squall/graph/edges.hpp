// What happens at the ends of a range: rules for reading beyond them, and regions that treat them apart.
#pragma once

#include "squall/graph/field.hpp"

namespace squall {

/// Repeats the field's own range. Restrict an array that has a halo first.
Field periodic(const Field& field, Dim dim);
/// Repeats the edge values.
Field clamp(const Field& field, Dim dim);
/// Gives `value` beyond the edges. It may vary along other dimensions.
Field pad(const Field& field, Dim dim, const Field& value);

/// For a field that starts at 0, `cell` takes index -1 from 1, and `face` takes it from 0.
enum class About { cell, face };
/// `odd` changes the sign with each reflection.
enum class Parity { even, odd };
Field mirror(const Field& field, Dim dim, About about, Parity parity = Parity::even);

/// A set of indices, made by comparing a `Dim` with an integer.
class Region {
 public:
  /// The region as a bool field.
  operator Field() const { return mask_; }
  /// Throws: use `where`.
  explicit operator bool() const { return static_cast<bool>(mask_); }

 private:
  friend class graph::Tracer;
  explicit Region(Field mask) : mask_(mask) {}
  Field mask_;
};

Region operator==(Dim dim, const Field& index);
Region operator!=(Dim dim, const Field& index);
Region operator<(Dim dim, const Field& index);
Region operator<=(Dim dim, const Field& index);
Region operator>(Dim dim, const Field& index);
Region operator>=(Dim dim, const Field& index);
inline Region operator==(const Field& index, Dim dim) { return dim == index; }
inline Region operator!=(const Field& index, Dim dim) { return dim != index; }
inline Region operator<(const Field& index, Dim dim) { return dim > index; }
inline Region operator<=(const Field& index, Dim dim) { return dim >= index; }
inline Region operator>(const Field& index, Dim dim) { return dim < index; }
inline Region operator>=(const Field& index, Dim dim) { return dim <= index; }

Region operator&(const Region& a, const Region& b);
Region operator|(const Region& a, const Region& b);
Region operator!(const Region& region);

/// `a` inside the region and `b` outside. Each needs to cover only its own part.
Field where(const Region& region, const Field& a, const Field& b);

}  // namespace squall
