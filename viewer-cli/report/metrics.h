#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

#include "model/recording.h"

namespace tenure::viewer {

// Prometheus's text format, for any number of JVMs.
class Metrics {
 public:
  // A site keeps its series once it has one, so a JVM never has more than this many.
  static constexpr size_t kMaxSites = 20;

  // `named_sites` is that JVM's, and lasts from scrape to scrape.
  void add(const model::Recording& recording, pid_t pid, bool up, std::set<std::string>& named_sites);
  [[nodiscard]] std::string text() const;

 private:
  void add_sample(std::string_view name, std::string_view help, const std::string& labels, double value);
  void add_heap(const model::Recording& recording, const std::string& jvm);
  void add_sites(const model::Recording& recording, const std::string& jvm, std::set<std::string>& named_sites);

  std::map<std::string, std::string, std::less<>> families_;
};

}  // namespace tenure::viewer
