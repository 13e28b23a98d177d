#include "system/symbols/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostCachedBytes = std::size_t{8} << 20;

bool is_system_library(std::string_view name) {
  constexpr std::array<std::string_view, 12> kPrefixes{
      "libjvm.so",  "libc.so",      "libc-2.",   "ld-linux",    "ld-musl",   "libm.so",
      "libpthread", "libstdc++.so", "libc++.so", "libgcc_s.so", "libresolv", "libnss_"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_standard_library(std::string_view function) {
  return function.starts_with("std::") || function.starts_with("__gnu_cxx::") ||
         function.starts_with("__gthread_") || function == "_start";
}

// Where package managers and build tools put other people's code.
bool is_installed(std::string_view path) {
  constexpr std::array<std::string_view, 5> kFolders{"/lib/", "/lib64/", "/usr/lib", "/usr/local/lib",
                                                     "/usr/include/"};
  constexpr std::array<std::string_view, 5> kParts{"/usr/local/include/", "/_deps/", "/vcpkg_installed/",
                                                   "/.conan", "/third_party/"};
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return path.starts_with(folder); }) ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return path.find(part) != path.npos; });
}

FrameOrigin origin_of_module(std::string_view path) {
  if (is_system_library(base_name(path))) return FrameOrigin::runtime;
  const bool is_shared = base_name(path).find(".so") != std::string_view::npos;
  return is_shared && is_installed(path) ? FrameOrigin::library : FrameOrigin::own;
}

}  // namespace

// Lines inside libc explain no pin, and would cost more time and memory than all the rest.
Module::Module(std::shared_ptr<const MappedFile> file, std::shared_ptr<LimitedProcess> reader)
    : file_(std::move(file)),
      name_(base_name(file_->path)),
      origin_(origin_of_module(file_->path)),
      symbols_(*file_, /*with_lines=*/origin_ != FrameOrigin::runtime, std::move(reader)) {}

const UnwindRule* Module::rule_at(Address address) {
  auto known = rules_.find(address);
  if (known == rules_.end()) {
    const Read<std::string> bytes = symbols_.rule_at(address);
    if (bytes.has_failed()) return nullptr;
    if (rule_bytes_ > kMostCachedBytes) {
      rules_.clear();
      rule_bytes_ = 0;
    }
    rule_bytes_ += sizeof(UnwindRule) + (bytes ? bytes->size() : 0);
    known =
        rules_.emplace(address, bytes ? std::optional(UnwindRule::from_bytes(*bytes)) : std::nullopt).first;
  }
  const std::optional<UnwindRule>& rule = known->second;
  return rule ? &*rule : nullptr;
}

const std::vector<Frame>& Module::frames_at(Address address) {
  if (const auto known = frames_.find(address); known != frames_.end()) return known->second;
  if (frame_bytes_ > kMostCachedBytes) {
    frames_.clear();
    frame_bytes_ = 0;
  }
  const Read<std::vector<SourceFrame>> found = symbols_.frames_at(address);
  std::vector<SourceFrame> sources = found ? *found : std::vector<SourceFrame>(1);
  if (sources.back().function.empty()) sources.back().function = fmt::format("{}+{:#x}", name_, address);
  latest_frames_.clear();
  for (SourceFrame& source : sources) {
    FrameOrigin origin = is_standard_library(source.function) ? FrameOrigin::runtime : origin_;
    if (origin == FrameOrigin::own && is_installed(source.file)) origin = FrameOrigin::library;
    frame_bytes_ += sizeof(Frame) + source.function.size() + source.file.size() + name_.size();
    latest_frames_.push_back(
        {std::move(source.function), std::move(source.file), source.line, name_, address, origin});
  }
  if (!found.has_failed()) frames_.emplace(address, latest_frames_);
  return latest_frames_;
}

}  // namespace pintrace
