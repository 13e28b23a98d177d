// Green threads for C++ that pintrace can trace. Everything here also works on plain OS threads.
#pragma once

#include <green/blocking.hpp>
#include <green/channel.hpp>
#include <green/class.hpp>
#include <green/class_loader.hpp>
#include <green/error.hpp>
#include <green/monitor.hpp>
#include <green/monitor_listener.hpp>
#include <green/net.hpp>
#include <green/scheduler.hpp>
#include <green/scopes.hpp>
#include <green/sync.hpp>
#include <green/thread.hpp>
#include <green/thread_local.hpp>
#include <green/time.hpp>
#include <green/timer.hpp>
