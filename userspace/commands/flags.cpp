#include "commands/flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "analysis/frames/pasted_frame.hpp"
#include "base/error.hpp"
#include "commands/values.hpp"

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

bool has_unit(std::string_view type) { return type == "SIZE" || type == "TIME"; }

// Without quotes, "--max-size 1 MiB" arrives as three words. This joins the number and its unit again.
std::vector<std::string> with_units_joined(const CLI::App& app, Arguments arguments) {
  std::vector<std::string> words;
  const auto is_quantity = [&](const std::string& flag, std::string_view value) {
    const CLI::Option* option = flag.starts_with('-') ? app.get_option_no_throw(flag) : nullptr;
    return option != nullptr && has_unit(option->get_type_name()) && !value.empty() &&
           value.find_first_not_of("0123456789.") == std::string_view::npos;
  };
  const auto awaits_unit = [&] {
    const std::string& last = words.back();
    const std::size_t equals = last.find('=');
    return equals != std::string::npos ? is_quantity(last.substr(0, equals), last.substr(equals + 1))
                                       : words.size() > 1 && is_quantity(words[words.size() - 2], last);
  };
  for (const char* word : arguments) {
    if (!words.empty() && awaits_unit() && is_unit(word)) {
      words.back() += fmt::format(" {}", word);
    } else {
      words.emplace_back(word);
    }
  }
  return words;
}

CLI::Option* add_option(CLI::App& app, const std::string& names, const std::string& type,
                        const std::string& help, Flags::Store store) {
  const auto read = [store = std::move(store), is_quantity = has_unit(type),
                     flag = names.substr(names.find("--"))](const std::string& value) {
    try {
      store(is_quantity ? with_plain_spaces(value) : value);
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
  const std::vector<std::string> words = with_units_joined(*app_, {arguments.begin(), separator});
  try {
    app_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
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
