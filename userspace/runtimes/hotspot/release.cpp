#include "runtimes/hotspot/release.hpp"

#include <fmt/core.h>

#include <array>

#include "runtimes/nothing_to_trace.hpp"

namespace pintrace::hotspot {
namespace {

struct Blob {
  [[nodiscard]] Address pointer(std::string_view field) const {
    return memory.value<Address>(address + tables.field(field));
  }
  [[nodiscard]] Address number(std::string_view field) const {
    return memory.value<std::uint32_t>(address + tables.field(field));
  }

  const VmTables& tables;
  const Memory& memory;
  Address address;
};

CompiledParts parts_on_21(const VmTables& tables, const Memory& memory, Address address) {
  const Blob blob{tables, memory, address};
  return {.method = blob.pointer("CompiledMethod::_method"),
          .code = blob.pointer("CodeBlob::_code_begin"),
          .descriptors = address + blob.number("nmethod::_scopes_pcs_offset"),
          .descriptors_end = address + blob.number("nmethod::_dependencies_offset"),
          .scopes = blob.pointer("CompiledMethod::_scopes_data_begin"),
          .metadata = address + blob.number("nmethod::_metadata_offset"),
          .constants = address + blob.number("nmethod::_oops_offset"),
          .deopt_handler = blob.pointer("CompiledMethod::_deopt_handler_begin"),
          .deopt_method_handle_handler = blob.pointer("CompiledMethod::_deopt_mh_handler_begin")};
}

CompiledParts parts_on_25(const VmTables& tables, const Memory& memory, Address address) {
  const Blob blob{tables, memory, address};
  const Address immutable = blob.pointer("nmethod::_immutable_data");
  const Address scopes = immutable + blob.number("nmethod::_scopes_data_offset");
  return {.method = blob.pointer("nmethod::_method"),
          .code = address + blob.number("CodeBlob::_code_offset"),
          .descriptors = immutable + blob.number("nmethod::_scopes_pcs_offset"),
          .descriptors_end = scopes,
          .scopes = scopes,
          .metadata = blob.pointer("CodeBlob::_mutable_data") + blob.number("CodeBlob::_relocation_size"),
          .constants = address + blob.number("CodeBlob::_data_offset"),
          .deopt_handler = address + blob.number("nmethod::_deopt_handler_offset"),
          .deopt_method_handle_handler = address + blob.number("nmethod::_deopt_mh_handler_offset")};
}

// It is the stub's last member, which 21 does not export.
Address upcall_anchor_on_21(const VmTables& tables, const Memory& memory, Address address) {
  return memory.value<std::uint32_t>(
      address + Blob{tables, memory, address}.number("CodeBlob::_header_size") - sizeof(Address));
}

Address upcall_anchor_on_25(const VmTables& tables, const Memory& memory, Address address) {
  return Blob{tables, memory, address}.number("UpcallStub::_frame_data_offset");
}

constexpr std::array kReleases{Release{21, true, 160, parts_on_21, upcall_anchor_on_21},
                               Release{25, false, 192, parts_on_25, upcall_anchor_on_25}};

}  // namespace

const Release& release_of(int major) {
  for (const Release& release : kReleases) {
    if (release.major == major) return release;
  }
  constexpr int kFirstWithVirtualThreads = 19;
  if (major > 0 && major < kFirstWithVirtualThreads)
    throw NothingToTrace(
        fmt::format("JDK {} has no virtual threads to trace; pintrace reads JDK 21 and 25", major));
  throw Error(fmt::format("JDK {} cannot be read with confidence; run the service on JDK 21 or 25", major));
}

}  // namespace pintrace::hotspot
