#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace pintrace {

// The words after the subcommand's name.
using Arguments = std::span<const char* const>;

// The flags of one subcommand. Only this class includes CLI11, which is slow to compile.
class Flags {
 public:
  using Store = std::function<void(const std::string&)>;

  struct Help {
    std::string_view name;  // "pintrace dump"
    std::string_view description;
    std::string_view usage;
    std::string_view examples;
  };

  explicit Flags(const Help& help);
  ~Flags();

  void add_switch(const std::string& names, const std::string& help, bool& value);
  // The last value counts. The flag's name is put in front of what `store` throws.
  void add_value(const std::string& names, const std::string& type, const std::string& help, Store store);
  // The same, but `store` gets the values of a repeated flag all at once, separated by newlines.
  void add_list(const std::string& names, const std::string& type, const std::string& help, Store store);
  // Takes the words that are no flags, also those after "--".
  void add_files(std::vector<std::string>& paths) { files_ = &paths; }
  // Takes the words after "--".
  void add_command(std::vector<std::string>& words) { command_ = &words; }

  // Returns false if it has answered --help or --version. Throws a usage error.
  [[nodiscard]] bool parse(Arguments arguments);
  // After parsing, for a name such as "--threshold".
  [[nodiscard]] bool was_given(const std::string& name) const;
  // Throws a usage error that points to this subcommand's help.
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string>* files_ = nullptr;
  std::vector<std::string>* command_ = nullptr;
};

}  // namespace pintrace
