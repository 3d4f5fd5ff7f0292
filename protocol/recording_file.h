#pragma once

#include <string>

#include "protocol/descriptor.h"

namespace tenure::protocol {

// Creates `path` with mode 0600, for one writer. A recording that is already there is kept as
// PATH.previous, as a restarted service would otherwise destroy the evidence of why it died.
// Throws with a message that names the path.
Descriptor create_recording_file(const std::string& path);

}  // namespace tenure::protocol
