#include "formats/exports/jfr_metadata.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace pintrace::jfr {
namespace {

struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Element> children;

  [[nodiscard]] Element with(const char* attribute, const char* value) && {
    attributes.emplace_back(attribute, value);
    return std::move(*this);
  }
};
using Elements = std::vector<Element>;

std::string id_of(Type type) { return std::to_string(static_cast<int>(type)); }

Element note(Type type) { return {"annotation", {{"class", id_of(type)}}, {}}; }
Element note(Type type, const char* value) { return note(type).with("value", value); }

Element field(const char* name, Type type, const char* label = nullptr, Elements notes = {}) {
  if (label != nullptr) notes.push_back(note(Type::label, label));
  Element element{"field", {{"name", name}, {"class", id_of(type)}}, std::move(notes)};
  if (type >= Type::thread && type <= Type::stack_trace)
    element.attributes.emplace_back("constantPool", "true");
  return element;
}

Element declare(const char* name, Type type, Elements children = {}) {
  return {"class", {{"name", name}, {"id", id_of(type)}}, std::move(children)};
}

Element annotation(const char* name, Type type, Elements children = {}) {
  return declare(name, type, std::move(children)).with("superType", "java.lang.annotation.Annotation");
}

Element event(const char* name, Type type, const char* label, const Elements& own_fields) {
  Elements children{note(Type::label, label),
                    note(Type::category).with("value-0", "Java Application"),
                    field("startTime", Type::int64, "Start Time", {note(Type::timestamp, "TICKS")}),
                    field("duration", Type::int64, "Duration", {note(Type::timespan, "TICKS")}),
                    field("eventThread", Type::thread, "Event Thread"),
                    field("stackTrace", Type::stack_trace, "Stack Trace")};
  children.insert(children.end(), own_fields.begin(), own_fields.end());
  children.insert(children.end(),
                  {field("pid", Type::int64, "Process Id"), field("ongoing", Type::boolean, "Never Ended")});
  return declare(name, type, std::move(children)).with("superType", "jdk.jfr.Event");
}

// The JDK's own events have the fields of JDK 25, and then ours.
Elements event_types() {
  const Elements hold{field("blockingOperation", Type::string, "Blocking Operation"),
                      field("pinnedReason", Type::string, "Pinned Reason"),
                      field("carrierThread", Type::thread, "Carrier Thread")};
  const Element monitor_class = field("monitorClass", Type::java_class, "Monitor Class");
  const Element address = field("address", Type::int64, "Monitor Address", {note(Type::memory_address)});
  return {event("jdk.VirtualThreadPinned", Type::pinned, "Virtual Thread Pinned", hold),
          event("pintrace.VirtualThreadBusy", Type::busy, "Virtual Thread Busy", {hold.back()}),
          event("jdk.JavaMonitorEnter", Type::monitor_enter, "Java Monitor Blocked",
                {monitor_class, field("previousOwner", Type::thread, "Previous Monitor Owner"), address}),
          event("jdk.JavaMonitorWait", Type::monitor_wait, "Java Monitor Wait",
                {monitor_class, field("notifier", Type::thread, "Notifier Thread"),
                 field("timeout", Type::int64, "Timeout", {note(Type::timespan, "MILLISECONDS")}),
                 field("timedOut", Type::boolean, "Timed Out"), address}),
          event("pintrace.ShortWaitSample", Type::sample, "Sample of Waits Under the Threshold",
                {field("reason", Type::string, "Reason"),
                 field("weight", Type::int64, "Time That It Stands For", {note(Type::timespan, "TICKS")})})};
}

Elements value_types() {
  const Element value = field("value", Type::string);
  const Element is_content_type = note(Type::content_type);
  return {
      declare("boolean", Type::boolean),
      declare("int", Type::int32),
      declare("long", Type::int64),
      declare("java.lang.String", Type::string),
      declare(
          "java.lang.Thread", Type::thread,
          {field("osName", Type::string), field("osThreadId", Type::int64), field("javaName", Type::string),
           field("javaThreadId", Type::int64), field("virtual", Type::boolean)}),
      declare("java.lang.Class", Type::java_class,
              {field("classLoader", Type::class_loader), field("name", Type::symbol),
               field("modifiers", Type::int32)}),
      declare("jdk.types.ClassLoader", Type::class_loader,
              {field("type", Type::java_class), field("name", Type::symbol)}),
      declare(
          "jdk.types.Method", Type::method,
          {field("type", Type::java_class), field("name", Type::symbol), field("descriptor", Type::symbol),
           field("modifiers", Type::int32), field("hidden", Type::boolean)}),
      declare("jdk.types.Symbol", Type::symbol, {field("string", Type::string)}).with("simpleType", "true"),
      declare("jdk.types.FrameType", Type::frame_type, {field("description", Type::string)})
          .with("simpleType", "true"),
      declare("jdk.types.StackFrame", Type::stack_frame,
              {field("method", Type::method), field("lineNumber", Type::int32),
               field("bytecodeIndex", Type::int32), field("type", Type::frame_type)}),
      declare("jdk.types.StackTrace", Type::stack_trace,
              {field("truncated", Type::boolean), field("frames", Type::stack_frame).with("dimension", "1")}),
      annotation("jdk.jfr.Label", Type::label, {value}),
      annotation("jdk.jfr.Category", Type::category, {Element(value).with("dimension", "1")}),
      annotation("jdk.jfr.ContentType", Type::content_type),
      annotation("jdk.jfr.Timestamp", Type::timestamp, {is_content_type, value}),
      annotation("jdk.jfr.Timespan", Type::timespan, {is_content_type, value}),
      annotation("jdk.jfr.MemoryAddress", Type::memory_address, {is_content_type})};
}

// All text in the tree is an index into `strings`.
void encode(const Element& element, std::vector<std::string>& strings, Fields& tree) {
  const auto index_of = [&](const std::string& text) {
    const auto index = std::ranges::find(strings, text) - strings.begin();
    if (index == std::ssize(strings)) strings.push_back(text);
    return index;
  };
  tree.number(index_of(element.name)).number(element.attributes.size());
  for (const auto& [name, value] : element.attributes) tree.number(index_of(name)).number(index_of(value));
  tree.number(element.children.size());
  for (const Element& child : element.children) encode(child, strings, tree);
}

Fields encode_metadata() {
  Elements types = value_types();
  for (Element& type : event_types()) types.push_back(std::move(type));
  const Element root{
      "root", {}, {{"metadata", {}, types}, {"region", {{"locale", "en_US"}, {"gmtOffset", "0"}}, {}}}};
  std::vector<std::string> strings;
  Fields tree;
  encode(root, strings, tree);

  constexpr int kNoTime = 0;
  constexpr int kMetadataId = 1;
  Fields content;
  content.type(Type::metadata).number(kNoTime).number(kNoTime).number(kMetadataId).number(strings.size());
  for (const std::string& text : strings) content.string(text);
  return content.raw(tree.bytes());
}

}  // namespace

const Fields& metadata() {
  static const Fields content = encode_metadata();
  return content;
}

}  // namespace pintrace::jfr
