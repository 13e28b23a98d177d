#include "commands/flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.hpp"

namespace pintrace {
namespace {

class Formatter final : public CLI::Formatter {
 public:
  explicit Formatter(std::string_view usage) : usage_(usage) {}

 private:
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\n" + usage_ + "\n";
  }

  std::string usage_;
};

CLI::Option* add_option(CLI::App& app, const std::string& names, const std::string& type,
                        const std::string& help, Flags::Store store) {
  const auto read = [store = std::move(store),
                     flag = names.substr(names.find("--"))](const std::string& value) {
    try {
      store(value);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", flag, error.what()), error.status());
    }
  };
  return app.add_option_function<std::string>(names, read, help)->type_name(type);
}

}  // namespace

Flags::Flags(const Help& help)
    : app_(std::make_unique<CLI::App>(std::string(help.description), std::string(help.name))) {
  app_->formatter(std::make_shared<Formatter>(help.usage));
  app_->footer(std::string(help.examples));
  app_->set_version_flag("-V,--version", "pintrace " PINTRACE_RELEASE);
  app_->allow_extras();
}

Flags::~Flags() = default;

void Flags::add_switch(const std::string& names, const std::string& help, bool& value) {
  app_->add_flag(names, value, help);
}

void Flags::add_value(const std::string& names, const std::string& type, const std::string& help,
                      Store store) {
  add_option(*app_, names, type, help, std::move(store))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void Flags::add_list(const std::string& names, const std::string& type, const std::string& help,
                     Store store) {
  add_option(*app_, names, type, help, std::move(store))->multi_option_policy(CLI::MultiOptionPolicy::Join);
}

bool Flags::was_given(const std::string& name) const { return app_->count(name) > 0; }

void Flags::refuse(std::string_view problem) const {
  throw Error(fmt::format("{}; see {} --help", problem, app_->get_name()), ExitStatus::usage);
}

bool Flags::parse(Arguments arguments) {
  const auto separator = std::ranges::find(arguments, std::string_view("--"));
  try {
    app_->parse(std::vector<std::string>(std::reverse_iterator(separator), arguments.rend()));
  } catch (const CLI::Success& answer) {
    app_->exit(answer);
    return false;
  } catch (const CLI::ParseError& error) {
    refuse(error.what());
  }
  for (const std::string& word : app_->remaining()) {
    if (word.starts_with('-') && word != "-") refuse("unknown option " + word);
    if (files_ == nullptr) {
      refuse(fmt::format("unexpected '{}'{}", word,
                         command_ != nullptr ? "; list pids as -p PID,PID, and put a command after --" : ""));
    }
    files_->push_back(word);
  }
  if (separator == arguments.end()) return true;
  std::vector<std::string>* rest = command_ != nullptr ? command_ : files_;
  if (rest == nullptr) refuse("this takes no command after --");
  rest->insert(rest->end(), separator + 1, arguments.end());
  return true;
}

}  // namespace pintrace
