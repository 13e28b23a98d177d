#include "session/capture/ledger.hpp"

#include <gtest/gtest.h>

#include <array>

namespace pintrace {
namespace {

TEST(Ledger, GivesUpOnAnEndOnlyOnceItCanNoLongerCome) {
  Capture wait;
  wait.header.start_ns = 7;
  wait.header.board_place = 1;
  wait.header.flags = CAPTURE_ONGOING;
  std::array<board_entry, 1> board{};
  board[0].since_ns[KIND_BLOCKED] = wait.header.start_ns;
  Ledger ledger;
  ledger.note_open(wait);

  // Between two sleeps no scan lists it, and then its end is on its way.
  for (int scan = 0; scan < 10; ++scan) EXPECT_TRUE(ledger.reconcile({}, board, monotonic_now()).empty());
  const Nanos held_back = monotonic_now() - Nanos(1);
  board[0].since_ns[KIND_BLOCKED] = 0;
  for (int scan = 0; scan < 10; ++scan) EXPECT_TRUE(ledger.reconcile({}, board, held_back).empty());

  const std::vector<Capture> ends = ledger.reconcile({}, board, monotonic_now());
  ASSERT_EQ(ends.size(), 1);
  EXPECT_EQ(ends[0].header.flags, CAPTURE_LOWER_BOUND);
  EXPECT_EQ(ledger.id_for(ends[0]), 1);
  EXPECT_EQ(ledger.lost_ends(), 1);
}

}  // namespace
}  // namespace pintrace
