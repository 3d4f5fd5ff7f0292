#pragma once

#include <string>

#include "model/recording.h"

namespace tenure::viewer {

// `top` in a pipe: a heading, then a line for each pause.
std::string pause_heading();
std::string pause_line(const model::Recording& recording, size_t position);

}  // namespace tenure::viewer
