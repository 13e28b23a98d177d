// The user who runs pintrace. Through sudo or setcap, pintrace may have rights that this user lacks.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pintrace {

struct SudoCaller {
  uid_t uid = 0;
  gid_t gid = 0;
  // The rest is from the host's database of users. If that lacks the user, there is no name and one group.
  std::vector<gid_t> groups;
  std::string name;
  std::string home;
};

// The user who ran us through sudo, if that is how we became root.
std::optional<SudoCaller> sudo_caller();
// Whether the caller is root itself, and not a user who called sudo.
bool caller_is_root();

// Leaves this thread, and the threads that it starts, with the caller's rights and no more.
void become_caller();
// Makes a system call with the caller's rights, and returns its result and errno. Other threads keep theirs.
int as_caller(const std::function<int()>& call);

// The text of an errno. For a refusal that root would not have got, it also says whose rights were used.
std::string describe_file_error(int error);

}  // namespace pintrace
