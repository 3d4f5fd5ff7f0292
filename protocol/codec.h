#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/update.h"

namespace tenure::protocol {

// Each result is a whole frame: the length, then the message.
std::string encode(const model::Update& update);
std::string encode(const model::Request& request);

// These take a frame's message. The result is empty if it is not one.
std::optional<model::Update> decode_update(std::string_view message);
std::optional<model::Request> decode_request(std::string_view message);

}  // namespace tenure::protocol
