pintrace_add_tests(loops_e2e_tests . e2e_harness)
if(CMAKE_CROSSCOMPILING)
  target_compile_definitions(loops_e2e_tests PRIVATE BOOST_FIBERS="")
else()
  find_package(Boost REQUIRED COMPONENTS context fiber)
  add_executable(boost_fibers ../targets/boost_fibers.cpp)
  target_link_libraries(boost_fibers PRIVATE pintrace::probes Boost::fiber Boost::context)
  target_compile_options(boost_fibers PRIVATE -O2 -g)
  pintrace_use_programs(loops_e2e_tests boost_fibers)
endif()
pintrace_run_alone(loops_e2e_tests
  # It would trace the other tests' processes.
  Asyncio.SystemWideTracingFindsLoopsAndLeavesOtherPythonsOut
  # On a crowded machine, a loop waits for a CPU, and for locks whose owners do.
  Real/WebServer.SaturationBlamesNoHandlerAndAHeavyOneIsStillSeen/netty
  Real/WebServer.SaturationBlamesNoHandlerAndAHeavyOneIsStillSeen/aiohttp
  Real/WebServer.SaturationBlamesNoHandlerAndAHeavyOneIsStillSeen/uvloop
  Real/WebServer.ABlockingHandlerIsNamedByEveryCommand/netty
  Real/WebServer.ABlockingHandlerIsNamedByEveryCommand/aiohttp
  Real/WebServer.ABlockingHandlerIsNamedByEveryCommand/uvloop
  Real/WebServerSoak.AMinuteOfSaturationBlamesNoHandler/netty
  Real/WebServerSoak.AMinuteOfSaturationBlamesNoHandler/aiohttp
  Real/WebServerSoak.AMinuteOfSaturationBlamesNoHandler/uvloop)
