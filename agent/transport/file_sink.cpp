#include "agent/transport/file_sink.h"

#include <filesystem>
#include <format>

#include "agent/log.h"
#include "protocol/recording_file.h"

namespace tenure::agent {

FileSink::FileSink(model::Profile& profile, Options options, protocol::Descriptor file)
    : profile_(profile), options_(std::move(options)), file_(std::move(file)), feed_(std::make_unique<Feed>(profile)) {}

void FileSink::write_pending() {
  while (file_) {
    const std::optional<std::string> bytes = feed_->next();
    if (!bytes) return;
    bytes_ += bytes->size();
    if (!protocol::write_all(file_.get(), *bytes)) {
      log(std::format("cannot write {}: {}; the recording stops here", options_.file,
                      std::generic_category().message(errno)));
      file_ = protocol::Descriptor();
    }
  }
}

void FileSink::rotate() try {
  finish({model::EndReason::rotated});
  const auto part = [this](uint64_t number) { return std::format("{}.{}", options_.file, number); };
  // Parts of an earlier run are not ours to replace.
  do {
    ++parts_;
  } while (std::filesystem::exists(part(parts_)));
  std::filesystem::rename(options_.file, part(parts_));
  own_parts_.push_back(part(parts_));
  if (own_parts_.size() > options_.kept_parts) {
    std::filesystem::remove(own_parts_.front());
    own_parts_.pop_front();
  }
  file_ = protocol::create_recording_file(options_.file);
  feed_ = std::make_unique<Feed>(profile_);
  bytes_ = 0;
  opening_bytes_.reset();
} catch (const std::exception& error) {
  log(std::format("{}; the recording stops here", error.what()));
  file_ = protocol::Descriptor();
}

void FileSink::pump(Clock::time_point now) {
  if (file_ && opening_bytes_ && bytes_ - *opening_bytes_ >= options_.rotate_bytes &&
      std::filesystem::is_regular_file(file_.path())) {
    rotate();
  }
  feed_->pace(now);
  write_pending();
  if (!opening_bytes_) opening_bytes_ = bytes_;
}

void FileSink::flush_summary() {
  feed_->want_summary();
  write_pending();
}

void FileSink::finish(const model::End& end) {
  feed_->finish(end);
  write_pending();
}

}  // namespace tenure::agent
