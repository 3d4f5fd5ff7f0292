#pragma once

#include "protocol/descriptor.h"
#include "viewer-cli/attach/jvm_discovery.h"

namespace tenure::viewer {

// A name by which the JVM can load the agent, and that no other user can point elsewhere. It is good for as long
// as this object lives.
class LibraryDelivery : Pinned {
 public:
  explicit LibraryDelivery(const JvmProcess& jvm);
  ~LibraryDelivery();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void copy_into(const std::string& folder, const std::string& bytes);

  Process process_;
  protocol::Descriptor parent_;
  std::string private_folder_;
  std::string name_;
};

}  // namespace tenure::viewer
