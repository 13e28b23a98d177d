#include "formats/json/field_json.hpp"

namespace pintrace {

void FieldJson::add(FieldName name, const std::shared_ptr<const Stack>& stack) {
  json_.key(name.name).raw(render_json_stack(*stack));
  json_.field(std::string(name.name) + "_truncated", stack->truncated);
}

// What it is goes into an object, and who has it beside that.
void FieldJson::add(FieldName name, const ResourceView& resource) {
  json_.field(name.name, [&] {
    json_.key("kind").word(name_of(resource.kind));
    json_.field("name", resource.name.empty() ? name_of(resource.kind) : resource.name);
    if (resource.address != 0) write_address(json_, resource.address);
  });
  add_fields(resource);
}

// One object for each waiter, which repeats its resource.
void FieldJson::add(FieldName name, const std::vector<WaitGroup>& waits) {
  json_.key(name.name).array(waits, [&](const WaitGroup& group) {
    std::string resource;
    JsonText rendered(resource);
    FieldJson(rendered).add({.name = "waits_for"}, group.resource);
    for (const Waiter& waiter : group.waiters) {
      json_.value([&] {
        add_fields(waiter);
        json_.raw(resource);
      });
      after_item_();
    }
  });
}

}  // namespace pintrace
