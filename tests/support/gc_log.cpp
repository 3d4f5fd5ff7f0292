#include "tests/support/gc_log.h"

#include <cmath>
#include <regex>

#include "model/units.h"
#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

std::vector<std::vector<uint64_t>> numbers_in(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  std::vector<std::vector<uint64_t>> matches;
  for (std::sregex_iterator match(text.begin(), text.end(), expression); match != std::sregex_iterator(); ++match) {
    std::vector<uint64_t>& numbers = matches.emplace_back();
    for (size_t i = 1; i < match->size(); ++i) numbers.push_back(std::stoull(match->str(i)));
  }
  return matches;
}

void read_jdk8(GcLog& log) {
  const auto count = [&](const char* pattern) { return numbers_in(log.text, pattern).size(); };
  log.young_collections = count(R"(\[(?:DefNew|ParNew|GC pause)|\[GC \([^\[]*\[PSYoungGen)");
  const bool g1 = log.text.contains("+UseG1GC");
  log.full_collections = count(g1 ? R"(\[Full GC \()" : R"(\[Tenured|\[CMS[:0-9 ]|\[ParOldGen)");
  log.remarks = count(R"(CMS Final Remark|\[GC remark)");
  for (const auto& kb : numbers_in(
           log.text, R"(: (\d+)K->(\d+)K\(\d+K\)(?:, [\d.]+ secs)?\] (\d+)K->(\d+)K\(\d+K\), [\d.]+ secs\] \[Times)")) {
    log.promoted_bytes += excess(kb[3] - kb[1], kb[2] - kb[0]) * kKiB;
  }
}

void read_unified(GcLog& log) {
  const auto count = [&](const char* pattern) { return numbers_in(log.text, pattern).size(); };
  log.young_collections = count(R"(Pause Young .*ms\n)");
  log.full_collections = count(R"(Pause Full .*ms\n)");
  log.remarks = count(R"(Pause Remark .*ms\n)");
  for (const auto& kb : numbers_in(
           log.text, R"((?:Tenured|CMS|OldGen): (\d+)K(?:\(\d+K\))?->(\d+)K.*\n(?:.*Metaspace.*\n)?.*Pause Young)")) {
    log.promoted_bytes += excess(kb[1], kb[0]) * kKiB;
  }
}

}  // namespace

GcLog read_gc_log(const std::filesystem::path& path) {
  GcLog log{.text = viewer::read_file(path)};
  (log.text.contains("CommandLine flags:") ? read_jdk8 : read_unified)(log);
  for (const auto& row : numbers_in(log.text, R"(- age +(\d+): +(\d+) bytes)"))
    model::add_at_age(log.age_bytes, static_cast<uint32_t>(row[0]), row[1]);
  return log;
}

double share_in_wrong_age(const model::AgeTable& first, const model::AgeTable& second) {
  const auto share = [](const model::AgeTable& table, size_t i) {
    return i < table.size() ? static_cast<double>(table[i]) / static_cast<double>(sum_of(table)) : 0;
  };
  double distance = 0;
  for (size_t i = 0; i < model::kMaxAge; ++i) distance += std::abs(share(first, i) - share(second, i));
  return distance / 2;
}

}  // namespace tenure::test
