#include "formats/export/frame_spool.h"

namespace yasps {

FrameSpool::FrameSpool(std::filesystem::path path, std::size_t record_bytes, int last_kept)
    : path_(std::move(path)),
      stride_(sizeof(int) + record_bytes),
      file_(path_),
      reader_(path_, std::ios::binary) {
  const std::size_t records = std::filesystem::file_size(path_) / stride_;
  while (frames_.size() < records) {
    int frame = 0;
    read_at(frames_.size() * stride_, std::as_writable_bytes(std::span(&frame, 1)));
    // After a power cut, the end of a file may read as zeros.
    if (frame > last_kept || (!frames_.empty() && frame <= frames_.back())) break;
    frames_.push_back(frame);
  }
  file_.truncate(frames_.size() * stride_);
}

void FrameSpool::add(int frame, std::string_view record) {
  file_.append(std::string(reinterpret_cast<const char*>(&frame), sizeof(frame)).append(record));
  frames_.push_back(frame);
}

void FrameSpool::read_at(std::size_t position, std::span<std::byte> bytes) {
  reader_.seekg(static_cast<std::streamoff>(position));
  reader_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  if (!reader_) throw std::system_error(EIO, std::generic_category(), "cannot read " + path_.string());
}

}  // namespace yasps
