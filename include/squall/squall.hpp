// Everything but the file formats, which are a library of their own: see squall/io/.
#pragma once

#include "squall/column/tridiagonal.hpp"
#include "squall/core/array.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/edges.hpp"
#include "squall/graph/field.hpp"
#include "squall/graph/iterate.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"
#include "squall/graph/scan.hpp"
#include "squall/program/copy.hpp"
#include "squall/program/jit.hpp"
#include "squall/runtime/arrays.hpp"
#include "squall/runtime/scratch.hpp"
#include "squall/runtime/stream.hpp"
#include "squall/runtime/system.hpp"
