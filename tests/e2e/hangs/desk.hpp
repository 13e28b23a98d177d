#pragma once

#include <list>

#include "blame/blaming.hpp"

// python/desk.py, and its clients.
class Desk : public Child {
 public:
  explicit Desk(const Words& arguments = {})
      : Child(Words{"/usr/bin/python3", "-B", SOURCE_DIR "/tests/e2e/python/desk.py"} + arguments) {
    await_out("ready");
    await_sleep();
  }

  [[nodiscard]] std::string port() const { return lines_of(out()).at(0); }
  [[nodiscard]] std::string address() const { return "tcp 127.0.0.1:" + port(); }

  // Returns once its request has been read. It leaves when it is answered.
  Child& add_client() {
    Child& client = clients_.emplace_back(
        Words{"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$0 && echo hello >&3 && read -r <&3", port()});
    await_out("request " + std::to_string(clients_.size()));
    await_sleep();
    return client;
  }

  // Returns once every client has its answer.
  void open() {
    send_line();
    for (Child& client : clients_) EXPECT_EQ(client.finish(), 0);
  }

 private:
  void await_sleep() const {
    await([&] {
      return std::ranges::all_of(std::filesystem::directory_iterator("/proc/" + pid_text() + "/task"),
                                 [](const std::filesystem::path& task) {
                                   return testing::Value(read_file(task / "stat"), HasSubstr(") S "));
                                 });
    });
  }

  std::list<Child> clients_;
};

inline std::string line_of_desk(const std::string& comment) { return line_marked("python/desk.py", comment); }
