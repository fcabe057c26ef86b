// What the C interface says to wrong calls and wrong definitions.
#include <cstring>
#include <limits>

#include "foreign/arguments.hpp"

namespace squall::test {
namespace {

using testing::EndsWith;

/// What the next trace of "fail" does.
void (*failure)() = nullptr;

void faulty_programs(foreign::Registry& registry) {
  registry.add("negate", {"x"}, [](Field x) { return -x; });
  registry.add("fetch", {"p", "table"}, [](Field p, const Connectivity& table) { return p(table[0]); });
  registry.add("fail", {"x"}, [](Field x) {
    failure();
    return x;
  });
}

Field same(Field x) { return x; }

testing::AssertionResult is_refused(int code, std::string_view part, int wanted = SQUALL_ARGUMENT_ERROR) {
  if (code == wanted && std::string_view(squall_message()).find(part) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "code " << code << ": " << squall_message();
}

class ForeignErrors : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(squall_load(faulty_programs), SQUALL_OK) << squall_message(); }

  /// Calls with an argument that `spoil` has changed.
  int call_with(void (*spoil)(squall_argument&)) const {
    squall_argument spoilt = good;
    spoil(spoilt);
    return call_by_name("negate", {good}, {spoilt});
  }

  const Array values = line<double>({1, 2, 3});
  const squall_argument good = view_of(values, "i");
};

TEST_F(ForeignErrors, EachKindOfExceptionHasItsCode) {
  const auto code_for = [&](void (*action)()) {
    failure = action;
    return call_by_name("fail", {good}, {good});
  };
  EXPECT_TRUE(is_refused(code_for([] { throw ArgumentError("a"); }), "fail: a", SQUALL_ARGUMENT_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw RangeError("b"); }), "fail: b", SQUALL_RANGE_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw TraceError("c"); }), "fail: c", SQUALL_TRACE_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw DeviceError("d"); }), "fail: d", SQUALL_DEVICE_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw MemoryError("e"); }), "fail: e", SQUALL_MEMORY_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw CompileError("f"); }), "fail: f", SQUALL_COMPILE_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw FileError("g"); }), "fail: g", SQUALL_FILE_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw std::bad_alloc(); }), "out of memory", SQUALL_MEMORY_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw std::logic_error("mine"); }), "mine", SQUALL_OTHER_ERROR));
  EXPECT_TRUE(is_refused(code_for([] { throw 7; }), "not a std::exception", SQUALL_OTHER_ERROR));

  EXPECT_EQ(code_for([] { throw Error(std::string(5000, 'x')); }), SQUALL_OTHER_ERROR);
  EXPECT_EQ(std::strlen(squall_message()), 4095);
  EXPECT_THAT(squall_message(), EndsWith("xxx..."));
  EXPECT_EQ(squall_wait(SQUALL_CPU, nullptr), SQUALL_OK);
  EXPECT_STREQ(squall_message(), "");
}

TEST_F(ForeignErrors, AWrongCallNamesTheCause) {
  EXPECT_TRUE(is_refused(call_by_name("Negate", {good}, {good}), "there is no program 'Negate'. The loaded ones are"));
  EXPECT_THAT(squall_message(), HasSubstr("fail, fetch, "));
  EXPECT_TRUE(is_refused(call_by_name(nullptr, {good}, {good}), "squall_call: the name is a null pointer"));
  EXPECT_TRUE(is_refused(call_by_name("negate", {good}, {good, good}), "takes the arguments (x), but the call has 2"));
  EXPECT_TRUE(is_refused(call_by_name("negate", {}, {good}), "returns 1 fields, but 0 outputs were given"));
  EXPECT_TRUE(is_refused(squall_call("negate", nullptr, 1, &good, 1, SQUALL_CPU, nullptr), "outputs are a null"));
  EXPECT_TRUE(is_refused(squall_call("negate", &good, 1, &good, -1, SQUALL_CPU, nullptr), "count of arguments is -1"));
  EXPECT_TRUE(is_refused(squall_call("negate", &good, 1, &good, 1, -2, nullptr), "negate: the device is -2"));
  EXPECT_TRUE(is_refused(call_by_name("negate", {good}, {good}, {}, values.data<double>()), "the device is the CPU"));
  EXPECT_TRUE(is_refused(call_by_name("negate", {good}, {good}, Device::gpu(99)), "gpu:99", SQUALL_DEVICE_ERROR));
  EXPECT_THAT(values_of(values), ElementsAre(1, 2, 3));
}

TEST_F(ForeignErrors, AWrongArgumentNamesTheCause) {
  using Argument = squall_argument;
  constexpr Int largest = std::numeric_limits<Int>::max();
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a = {}; }), "negate: argument 'x': its dtype is 0"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.dtype = 15; }), "its dtype is 15"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.kind = 3; }), "is of the unknown kind 3"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.kind = SQUALL_NUMBER; }), "a number has rank 0"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a = scalar_at(nullptr, SQUALL_F64); }), "from a null pointer"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.data = nullptr; }), "an array of a null pointer"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.data = static_cast<const char*>(a.data) + 4; }),
                         "a pointer to f64 must be a multiple of 8 bytes"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.rank = -1; }), "its rank is -1"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.dims = nullptr; }), "'', number 0"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.dims = "a b c d e f g h i j"; }), "number 10"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.dims = "i i", a.rank = 2; }), "dimension i appears twice"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.extent[0] = -3; }), "cannot have -3 indices"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.lower[0] = largest; }), "cannot have 3 indices"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.extent[0] = largest; }), "beyond 2^56", SQUALL_RANGE_ERROR));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.stride[0] = 1; }), "its stride along i is 1 bytes"));
  EXPECT_TRUE(is_refused(call_with([](Argument& a) { a.stride[0] = -largest - 1; }), "spans more than 2^56"));
  EXPECT_THAT(values_of(values), ElementsAre(1, 2, 3));
}

TEST_F(ForeignErrors, AWrongConnectivityNamesTheCause) {
  const Array entries = asarray(std::vector<int>{2, 0, 1}, {J.range(0, 3), K.range(0, 1)});
  const squall_argument table = view_of(entries, "j k");
  squall_argument made{}, reals = table;
  reals.dtype = SQUALL_F32;
  EXPECT_TRUE(is_refused(squall_make_connectivity(nullptr, &table, "j", "i", -1), "the result is a null pointer"));
  EXPECT_TRUE(is_refused(squall_make_connectivity(&made, nullptr, "j", "i", -1), "the table is a null pointer"));
  EXPECT_TRUE(is_refused(squall_make_connectivity(&made, &table, "j", nullptr, -1), "'to' is a null pointer"));
  EXPECT_TRUE(is_refused(squall_make_connectivity(&made, &table, "cell", "i", 0), "two dimensions, cell and a slot"));
  EXPECT_TRUE(is_refused(squall_make_connectivity(&made, &good, "i", "j", 0), "two dimensions, i and a slot"));
  EXPECT_TRUE(is_refused(squall_make_connectivity(&made, &reals, "j", "i", 0), "must hold integers"));
  EXPECT_TRUE(is_refused(call_by_name("fetch", {good}, {good, made}), "'table': it must come from squall_make_conn"));

  ASSERT_EQ(squall_make_connectivity(&made, &table, "j", "i", -1), SQUALL_OK);
  EXPECT_TRUE(is_refused(call_by_name("negate", {good}, {made}), "an array or a number, but is a connectivity"));
  squall_argument stale = made;
  squall_free_connectivity(&made);
  EXPECT_TRUE(is_refused(call_by_name("fetch", {good}, {good, stale}), "has been freed"));
  squall_free_connectivity(&stale);
  squall_free_connectivity(nullptr);
  EXPECT_EQ(stale.data, nullptr);
  EXPECT_THAT(squall_message(), HasSubstr("has been freed")) << "cleaning up must keep the message";
}

TEST_F(ForeignErrors, AWrongDefinitionLoadsNothing) {
  using foreign::Registry;
  EXPECT_TRUE(is_refused(squall_load(nullptr), "a null pointer"));
  EXPECT_TRUE(is_refused(squall_load([](Registry& r) { r.add("fine", {"x"}, same), r.add("negate", {"x"}, same); }),
                         "another program named 'negate' has been loaded already"));
  EXPECT_TRUE(is_refused(squall_load([](Registry& r) { r.add("fine", {"x"}, same), r.add("fine", {"x"}, same); }),
                         "two programs are named 'fine'"));
  EXPECT_TRUE(is_refused(squall_load([](Registry& r) {
                           r.add("fine", {"x", "y"}, same);
                         }),
                         "the names (x, y), but its function's parameters number 1"));
  EXPECT_TRUE(is_refused(squall_load([](Registry& r) { r.add("fine ", {"x"}, same); }), "end in a blank"));
  EXPECT_TRUE(is_refused(squall_load([](Registry& r) {
                           r.add("fine", {"x"}, same);
                           throw FileError("no tables");
                         }),
                         "no tables", SQUALL_FILE_ERROR));
  EXPECT_TRUE(is_refused(call_by_name("fine", {good}, {good}), "there is no program 'fine'"));
  EXPECT_EQ(squall_load(faulty_programs), SQUALL_OK);
}

}  // namespace
}  // namespace squall::test
