// Calls programs that were defined in C++ by name, on the caller's own arrays. This is C99, and also valid C++.
// Any thread may call any function. Each that returns an int returns a code, and `squall_message` says more.
#ifndef SQUALL_FOREIGN_SQUALL_H
#define SQUALL_FOREIGN_SQUALL_H

#include <stdint.h>

#ifdef __cplusplus
namespace squall::foreign {
class Registry;
}
extern "C" {
/// A function that names programs: see squall/foreign/registry.hpp.
typedef void squall_programs(squall::foreign::Registry&);
#else
typedef void squall_programs(void*);
#endif

// The numbers and the layout in this file never change. squall.F90 repeats them.

/// One for each type in squall/core/error.hpp.
enum {
  SQUALL_OK = 0,
  SQUALL_ARGUMENT_ERROR = 1,
  SQUALL_RANGE_ERROR = 2,
  SQUALL_TRACE_ERROR = 3,
  SQUALL_DEVICE_ERROR = 4,
  SQUALL_MEMORY_ERROR = 5,
  SQUALL_COMPILE_ERROR = 6,
  SQUALL_FILE_ERROR = 7,
  /// Anything else that C++ code threw.
  SQUALL_OTHER_ERROR = 8
};

/// None is 0, so that one that was left out is noticed.
enum {
  SQUALL_BOOL = 1,
  SQUALL_I8 = 2,
  SQUALL_I16 = 3,
  SQUALL_I32 = 4,
  SQUALL_I64 = 5,
  SQUALL_U8 = 6,
  SQUALL_U16 = 7,
  SQUALL_U32 = 8,
  SQUALL_U64 = 9,
  SQUALL_F16 = 10,
  SQUALL_F32 = 11,
  SQUALL_F64 = 12,
  SQUALL_C64 = 13,
  SQUALL_C128 = 14
};

enum { SQUALL_ARRAY = 0, SQUALL_NUMBER = 1, SQUALL_CONNECTIVITY = 2 };

/// A device is this, or CUDA's number for a GPU.
enum { SQUALL_CPU = -1 };

enum { SQUALL_MAX_RANK = 8 };

/// An argument or an output. It only points at memory, so it may be filled in once and used in many calls.
typedef struct squall_argument {
  /// A number needs only `dtype` and `data`. A connectivity comes from `squall_make_connectivity`.
  int kind;
  int dtype;
  /// The element at the lower bounds, on the call's device. An output's elements are written, in spite of the const.
  /// A number is on the host, and is read in each call.
  const void* data;
  int rank;
  /// A name for each dimension, between blanks or commas: "k j i".
  const char* dims;
  /// The first index along each dimension.
  int64_t lower[SQUALL_MAX_RANK];
  int64_t extent[SQUALL_MAX_RANK];
  /// In bytes, of any sign. If all are 0, the memory is dense with the last dimension fastest.
  int64_t stride[SQUALL_MAX_RANK];
} squall_argument;

/// Makes the programs that `programs` names callable, all or none. Loading them again does nothing.
int squall_load(squall_programs* programs);

/// Computes each result of the program on the indices of its output. Outputs may overlap the arguments.
/// On a GPU it returns once the work is queued on `stream`, a `cudaStream_t` or null. An output of rank 0 may be on
/// the host even then, and makes the call wait.
int squall_call(const char* name, const squall_argument* outputs, int output_count, const squall_argument* arguments,
                int argument_count, int device, void* stream);

/// Waits for all work queued on the stream. On the CPU there is none.
int squall_wait(int device, void* stream);

/// Checks and copies a table of integers on the host, whose dimensions are `from` and a slot. Each entry is an index
/// of `to`, or else `absent` or -1 where there is no neighbour. The result is an argument for calls on any device.
int squall_make_connectivity(squall_argument* connectivity, const squall_argument* table, const char* from,
                             const char* to, int64_t absent);

/// Frees the table, and clears `connectivity`. It does nothing to any other argument, or to null.
void squall_free_connectivity(squall_argument* connectivity);

/// The cause of the code that this thread received last, or "" for SQUALL_OK. It lasts until the thread's next call.
const char* squall_message(void);

#ifdef __cplusplus
}
#endif

#endif
