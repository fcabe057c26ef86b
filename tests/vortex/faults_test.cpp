#include <filesystem>
#include <fstream>

#include "fuzz/exercise.hpp"
#include "vortex/samples.hpp"

namespace squall::test {
namespace {

using namespace vortex;

SQUALL_VORTEX_TEST(VortexFaults);

Values numbers(DType dtype, std::vector<std::uint64_t> bits) { return {dtype, std::move(bits)}; }

Encoded looked_up(const Values& codes) {
  const auto with_nulls = [](const Values& own) {
    const Values valid{DType::boolean, {own.valid.begin(), own.valid.end()}};
    return own.valid.empty() ? encode::plain(own) : encode::with_validity(encode::plain(own), encode::plain(valid));
  };
  return encode::dictionary(codes, numbers(DType::u32, {5, 6}), with_nulls, encode::plain);
}

Encoded runs(std::vector<std::uint64_t> ends) {
  return encode::run_end(numbers(DType::u16, std::move(ends)), numbers(DType::u32, {5, 6, 7}), encode::plain,
                         encode::plain);
}

Encoded patched(std::vector<std::uint64_t> rows) {
  return encode::sparse(0, {numbers(DType::u64, std::move(rows)), numbers(DType::u32, {5, 6})}, encode::plain,
                        encode::plain);
}

TEST_P(VortexFaults, WrongValuesAreErrorsThatNameTheChunk) {
  const std::vector<std::pair<Encoded, std::string>> faults{
      {looked_up(numbers(DType::u8, {0, 1, 2, 0})), "a code lies outside its dictionary"},
      {looked_up(numbers(DType::i64, {0, 1, ~0UL, 0})), "a code lies outside its dictionary"},
      {looked_up({DType::u32, {0, 9, 1U << 30, 0}, {1, 0, 1, 1}}), "a code lies outside its dictionary"},
      {runs({3, 2, 4}), "do not ascend"},
      {runs({2, 2, 4}), "do not ascend"},
      {runs({1, 2, 3}), "the runs end before the last row"},
      {patched({3, 1}), "do not ascend"},
      {patched({1, 1UL << 40}), "a patch lies past the last row"},
      {encode::plain(numbers(DType::u32, {1, 2, 3})), "vortex.primitive: 4 rows need 16 bytes, but its buffer has 12"},
      {encode::alp(1, 1, runs({1, 2, 4}), {.values = {DType::f32}}, encode::plain), "vortex.alp: it cannot hold u32?"}};
  for (const auto& [chunk, problem] : faults) {
    const std::string bytes = file_of(DType::u32, {runs({1, 2, 4}), chunk}, 4);
    const File file = open(bytes_of(bytes));
    const auto names_it =
        testing::AllOf(HasSubstr("the bytes: column 'values', chunk from row 4 ("), HasSubstr(problem));
    EXPECT_THAT(message_of<FileError>([&] { (void)file.read({}, {.device = device}); }), names_it);
    EXPECT_THAT(message_of<FileError>([&] { (void)file.load("values", device); }), names_it);
    EXPECT_THAT(file.read({}, {.rows = Rows{0, 4}, .device = device})["values"].values().to_vector<std::uint32_t>(),
                ElementsAre(5, 6, 7, 7));
  }
}

TEST_P(VortexFaults, SizeIsRefusedBeforeItIsAllocated) {
  const Int rows = Int{1} << 47;
  const std::string bytes = file_of(DType::u32, {encode::constant(3, DType::u32)}, rows);
  EXPECT_THAT(message_of<FileError>([&] { (void)open(bytes_of(bytes)).read({}, {.device = device}); }),
              HasSubstr("max_decoded_bytes, which is 64.0 GiB"));
  const File file = open(bytes_of(bytes), {.max_decoded_bytes = 8});
  const auto last = [&](Int count) {
    return file.read({}, {.rows = Rows{rows - count, rows}, .device = device})["values"];
  };
  EXPECT_THAT(last(2).values().to_vector<std::uint32_t>(), ElementsAre(3, 3));
  EXPECT_THROW(last(3), FileError);
}

TEST(VortexLimits, NestingIsLimited) {
  Encoded array = encode::constant(0, DType::u32);
  for (int depth = 1; depth < 100; ++depth) array = encode::frame_of_reference(1, DType::u32, array);
  const std::string bytes = file_of(DType::u32, {array}, 1);
  EXPECT_THAT(message_of<FileError>([&] { (void)open(bytes_of(bytes)).read(); }),
              HasSubstr("encodings nest more deeply than the limit max_depth, which is 64"));
  EXPECT_EQ(open(bytes_of(bytes), {.max_depth = 100}).read()["values"].values().item<std::uint32_t>(), 99);
  EXPECT_THROW(open(bytes_of(bytes), {.max_depth = 257}), ArgumentError);
}

TEST(VortexLimits, CodesOfCodesDoNotTakeForEver) {
  Encoded array = looked_up({DType::u32, {0}, {0}});
  for (int depth = 0; depth < 55; ++depth) {
    array = encode::dictionary(
        {DType::u32}, numbers(DType::u32, {0}), [&](const Values&) { return array; }, encode::plain);
  }
  const std::string bytes = file_of(DType::u32, {array}, 1);
  EXPECT_THAT(message_of<FileError>([&] { (void)open(bytes_of(bytes)).read(); }), HasSubstr("too many times over"));
}

TEST_P(VortexFaults, WhatTheFuzzerFoundDoesNoHarm) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/vortex/findings")) {
    std::ifstream stream(entry.path(), std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    EXPECT_NO_THROW(exercise_vortex(bytes_of(bytes), device)) << entry.path();
    ++files;
  }
  EXPECT_GT(files, 0);
}

TEST_P(VortexFaults, NoChangedByteOrCutDoesHarm) {
  Values packed{DType::u32};
  for (Int row = 0; row < 4; ++row) packed.push(row * row * row);
  const std::string good =
      file_of(DType::u32,
              {encode::bitpacked(packed, 1), runs({1, 2, 4}), looked_up({DType::u8, {0, 9, 1, 0}, {1, 0, 1, 1}})}, 4);
  ASSERT_EQ(exercise_vortex(bytes_of(good), device), 1);
  int refused = 0;
  for (std::size_t n = 0; n < good.size(); ++n) {
    EXPECT_EQ(exercise_vortex(bytes_of(good).first(n), device), 0);
    std::string bad = good;
    bad[n] = static_cast<char>(bad[n] ^ (n % 2 == 0 ? 0x04 : 0x81));
    refused += 1 - exercise_vortex(bytes_of(bad), device);
  }
  EXPECT_GT(refused, good.size() / 3);
}

}  // namespace
}  // namespace squall::test
