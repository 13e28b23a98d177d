"""The scoreboard over the incidents. scripts/score.sh runs it."""
