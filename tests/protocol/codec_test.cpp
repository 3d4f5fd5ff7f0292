// libprotobuf, working from stream.proto itself, is the independent reader.
#include "protocol/codec.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <gtest/gtest.h>

#include <boost/pfr.hpp>

#include "protocol/framing.h"
#include "viewer-cli/io.h"

namespace tenure::protocol {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

// Gives every field, at every depth, a value of its own.
template <class T>
void fill(T& value, uint64_t& next) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = "é" + std::to_string(++next);
  } else if constexpr (Optional<T>) {
    value = typename T::value_type{};
    fill(*value, next);
  } else if constexpr (List<T>) {
    fill(value.emplace_back(), next);
  } else if constexpr (std::is_class_v<T>) {
    boost::pfr::for_each_field(value, [&](auto& member) { fill(member, next); });
  } else if constexpr (sizeof(T) == 1 || std::is_same_v<T, model::LifetimeUnit>) {
    value = static_cast<T>(1);
  } else {
    value = static_cast<T>(++next + (sizeof(T) == 8 ? 1ULL << 40U : 0));
  }
}

double number_in(const Message& message, const FieldDescriptor* field) {
  const auto* reflection = message.GetReflection();
  if (field->is_repeated()) return static_cast<double>(reflection->GetRepeatedUInt64(message, field, 0));
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32: return reflection->GetUInt32(message, field);
    case FieldDescriptor::CPPTYPE_UINT64: return static_cast<double>(reflection->GetUInt64(message, field));
    case FieldDescriptor::CPPTYPE_BOOL: return reflection->GetBool(message, field) ? 1 : 0;
    case FieldDescriptor::CPPTYPE_ENUM: return reflection->GetEnumValue(message, field);
    default: return reflection->GetDouble(message, field);
  }
}

template <class Struct>
void expect_same(const Struct& ours, const Message& theirs);

template <class T>
void expect_same_field(const T& ours, const Message& theirs, const FieldDescriptor* field) {
  const auto* reflection = theirs.GetReflection();
  if constexpr (std::is_same_v<T, std::string>) {
    EXPECT_EQ(ours, field->is_repeated() ? reflection->GetRepeatedString(theirs, field, 0)
                                         : reflection->GetString(theirs, field));
  } else if constexpr (Optional<T>) {
    ASSERT_TRUE(field->has_presence()) << field->full_name();
    expect_same_field(ours.value_or(typename T::value_type{}), theirs, field);
  } else if constexpr (List<T>) {
    ASSERT_TRUE(field->is_repeated()) << field->full_name();
    expect_same_field(ours.at(0), theirs, field);
  } else if constexpr (std::is_class_v<T>) {
    expect_same(ours, field->is_repeated() ? reflection->GetRepeatedMessage(theirs, field, 0)
                                           : reflection->GetMessage(theirs, field));
  } else {
    EXPECT_EQ(static_cast<double>(ours), number_in(theirs, field)) << field->full_name();
  }
}

template <class Struct>
void expect_same(const Struct& ours, const Message& theirs) {
  ASSERT_EQ(boost::pfr::tuple_size_v<Struct>, theirs.GetDescriptor()->field_count()) << theirs.GetTypeName();
  boost::pfr::for_each_field(ours, [&](const auto& member, size_t index) {
    const FieldDescriptor* field = theirs.GetDescriptor()->FindFieldByNumber(static_cast<int>(index + 1));
    ASSERT_NE(field, nullptr);
    EXPECT_EQ(boost::pfr::names_as_array<Struct>().at(index), field->name());
    expect_same_field(member, theirs, field);
  });
}

std::string message_in(const std::string& framed) {
  FrameSplitter splitter = FrameSplitter::for_updates();
  splitter.feed(stream_header() + framed);
  return std::string(splitter.next().value_or(""));
}

template <class Struct>
void expect_libprotobuf_reads(const std::string& type) {
  google::protobuf::FileDescriptorSet files;
  ASSERT_TRUE(files.ParseFromString(viewer::read_file(TENURE_BUILD "/tests/stream.descriptors")));
  google::protobuf::DescriptorPool pool;
  pool.BuildFile(files.file(0));
  google::protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<Message> theirs(factory.GetPrototype(pool.FindMessageTypeByName(type))->New());

  Struct ours;
  uint64_t next = 0;
  fill(ours, next);
  ASSERT_TRUE(theirs->ParseFromString(message_in(encode(ours))));
  expect_same(ours, *theirs);
  if constexpr (std::is_same_v<Struct, model::Update>) {
    expect_same(decode_update(theirs->SerializeAsString()).value_or(model::Update{}), *theirs);
  }
}

TEST(Codec, EveryFieldOfAnUpdateMatchesTheSchemaBothWays) {
  expect_libprotobuf_reads<model::Update>("tenure.stream.Update");
}

TEST(Codec, EveryFieldOfARequestMatchesTheSchema) { expect_libprotobuf_reads<model::Request>("tenure.stream.Request"); }

TEST(Codec, UnknownIsNotZero) {
  const model::Update sent{.collections = {{.measured = {.threshold = 0}}}};
  const model::Measured read =
      decode_update(message_in(encode(sent))).value_or(model::Update{}).collections.at(0).measured;
  EXPECT_EQ(read.threshold, 0U);
  EXPECT_FALSE(read.promoted_bytes);
}

TEST(Codec, ReadsAStringOnlyIfItIsUtf8) {
  const auto reads = [](const std::string& text) {
    return decode_update(message_in(encode(model::Update{.jvm = {{.main_class = text}}}))).has_value();
  };
  // The edges of the well-formed sequences, from the Unicode Standard's table 3-7.
  for (const char* text : {"", "a\x7F", "\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xEE\x80\x80",
                           "\xEF\xBF\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"})
    EXPECT_TRUE(reads(text)) << testing::PrintToString(text);
  for (const char* text : {"\x80", "\xC1\xBF", "\xC2", "\xC2z", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xED\xBF\xBF",
                           "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\xF0\x90\x80", "é\xFF"})
    EXPECT_FALSE(reads(text)) << testing::PrintToString(text);
}

TEST(Framing, MessagesArriveWholeOneByteAtATime) {
  FrameSplitter splitter = FrameSplitter::for_updates();
  std::vector<std::string> messages;
  for (const char byte : stream_header() + frame("") + frame(std::string(300, 'x')) + frame("cut").substr(0, 3)) {
    splitter.feed({&byte, 1});
    while (const auto message = splitter.next()) messages.emplace_back(*message);
  }
  EXPECT_EQ(messages, (std::vector<std::string>{"", std::string(300, 'x')}));
}

TEST(Framing, AHugeLengthIsRefusedBeforeItsBytesCome) {
  FrameSplitter splitter = FrameSplitter::for_requests();
  splitter.feed("\xFF\xFF\xFF\xFF\x0F");
  EXPECT_THROW(splitter.next(), StreamError);
}

}  // namespace
}  // namespace tenure::protocol
