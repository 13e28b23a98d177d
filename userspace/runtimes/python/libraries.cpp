#include "runtimes/python/libraries.hpp"

#include <algorithm>

namespace pintrace::python {
namespace {
namespace library_tables {

constexpr std::size_t kMostLoans = 16'384;

double number_at(Variables& variables, Address object, Path path) {
  const auto number = variables.objects().real_of(variables.follow(object, path));
  if (!number) throw ReadError();
  return *number;
}

double length_at(Variables& variables, Address object, Path path) {
  return static_cast<double>(variables.objects().length_of(variables.follow(object, path)));
}

std::vector<Address> elements_at(Variables& variables, Address object, Path path) {
  return variables.objects().elements_of(variables.follow(object, path), kMostLoans);
}

bool has_references(Variables& variables, Address object, std::uint32_t count) {
  return object != 0 && variables.objects().memory().require<std::uint32_t>(object) == count;
}

Stock stock_of(double capacity, const std::vector<Address>& lent) {
  Stock stock{capacity, static_cast<double>(lent.size())};
  for (const Address item : lent) stock.loans.push_back({item});
  return stock;
}

// Only a bounded one remembers its size.
Stock read_semaphore(Variables& variables, Address semaphore) {
  const auto size = variables.objects().real_of(variables.follow(semaphore, "_initial_value|_bound_value"));
  return size ? Stock{size, *size - number_at(variables, semaphore, "_value")} : Stock{};
}

Stock read_sqlalchemy(Variables& variables, Address pool) {
  const double size = number_at(variables, pool, "_pool.maxsize");
  const double idle = length_at(variables, pool, "_pool.queue|_pool._queue._queue");
  return {size + number_at(variables, pool, "_max_overflow"),
          size - idle + number_at(variables, pool, "_overflow")};
}

// A borrower gets a proxy, to which the holder and the connection refer too.
Stock read_asyncpg(Variables& variables, Address pool) {
  std::vector<Address> idle = elements_at(variables, pool, "_queue._queue");
  std::vector<Address> holders = elements_at(variables, pool, "_holders");
  std::ranges::sort(idle);
  std::erase_if(holders, [&](Address holder) { return std::ranges::binary_search(idle, holder); });
  Stock stock = stock_of(number_at(variables, pool, "_maxsize"), holders);
  for (Loan& loan : stock.loans) {
    loan.handle = variables.follow(loan.item, "_proxy");
    loan.is_abandoned = has_references(variables, loan.handle, 2);
  }
  return stock;
}

// Its list has the requests that wait too, which may be very many. With HTTP/2, several share a connection.
Stock read_httpcore(Variables& variables, Address pool) {
  Stock stock{number_at(variables, pool, "_max_connections")};
  std::vector<Address> connections;
  for (const Address request : elements_at(variables, pool, "_requests")) {
    const Address connection = variables.follow(request, "connection");
    if (connection == 0) continue;
    connections.push_back(connection);
    stock.loans.push_back({request, 0, has_references(variables, request, 1)});
  }
  std::ranges::sort(connections);
  stock.lent = static_cast<double>(std::unique(connections.begin(), connections.end()) - connections.begin());
  return stock;
}

Stock read_urllib3(Variables& variables, Address pool) {
  const double size = number_at(variables, pool, "pool.maxsize");
  return {size, size - length_at(variables, pool, "pool.queue")};
}

// It has a limit for each host too, which says nothing of the whole unless it has only one host.
Stock read_aiohttp(Variables& variables, Address connector) {
  const std::vector<Address> lent = elements_at(variables, connector, "_acquired");
  const double limit = number_at(variables, connector, "_limit");
  if (limit > 0 && static_cast<double>(lent.size()) >= limit) return stock_of(limit, lent);
  if (length_at(variables, connector, "_acquired_per_host") != 1) return {};
  const double limit_of_host = number_at(variables, connector, "_limit_per_host");
  return stock_of(limit_of_host > 0 ? limit_of_host : limit, lent);
}

Stock read_anyio(Variables& variables, Address limiter) {
  Stock stock =
      stock_of(number_at(variables, limiter, "_total_tokens"), elements_at(variables, limiter, "_borrowers"));
  stock.lends_to_tasks = true;
  return stock;
}

constexpr PoolType kThreadingSemaphore{"threading.Semaphore", &read_semaphore};
constexpr PoolType kAsyncioSemaphore{"asyncio.Semaphore", &read_semaphore};
constexpr PoolType kSqlAlchemy{"sqlalchemy.QueuePool", &read_sqlalchemy};
constexpr PoolType kAsyncpg{"asyncpg.Pool", &read_asyncpg};
constexpr PoolType kHttpcore{"httpcore.ConnectionPool", &read_httpcore};
constexpr PoolType kAsyncHttpcore{"httpcore.AsyncConnectionPool", &read_httpcore};
constexpr PoolType kUrllib3{"urllib3.HTTPConnectionPool", &read_urllib3};
constexpr PoolType kAiohttp{"aiohttp.BaseConnector", &read_aiohttp};
constexpr PoolType kAnyio{"anyio.CapacityLimiter", &read_anyio};

using enum FunctionUse;
using enum WaitKind;

constexpr LibraryFunction part_of_wait(std::string_view name) { return {.name = name}; }
constexpr LibraryFunction waiting(std::string_view name, WaitKind kind, Path object = {}, Path timeout = {},
                                  Path deadline = {}) {
  return {.name = name, .kind = kind, .object = object, .timeout = timeout, .deadline = deadline};
}
constexpr LibraryFunction directly(LibraryFunction function) {
  function.callee = kNoCallee;
  return function;
}
constexpr LibraryFunction sending(std::string_view name, Path stream) {
  return {.name = name, .kind = WaitKind::socket, .object = stream, .sends = true};
}
constexpr LibraryFunction borrowing(std::string_view name, std::string_view callee, const PoolType& type,
                                    Path object = "self") {
  return {.name = name, .kind = pool, .callee = callee, .object = object, .pool = &type};
}
constexpr LibraryFunction idle(std::string_view name, std::string_view callee = {}) {
  return {.name = name, .use = awaits_work, .callee = callee};
}
constexpr LibraryFunction fetching(std::string_view name, std::string_view callee = {}) {
  return {.name = name, .use = fetches_work, .callee = callee};
}

// SQLAlchemy's own frames are in a greenlet, so its pool is found from the method that this runs.
constexpr Path kPoolOfGreenlet = "fn.__self__.pool|fn.__self__.bind.pool|fn.__self__.session.bind.pool";

// Of a function's rows that are waits, the first that fits counts.
// clang-format off
constexpr auto kFunctions = std::to_array<LibraryFunction>({
    // Threads and processes.
    waiting("threading:Condition.wait", condition, "self", "timeout"),
    {.name = "threading:Condition.wait", .use = lets_go, .object = "self._lock"},
    waiting("threading:Condition.wait_for", condition, "self", "timeout"),
    waiting("threading:Event.wait", condition, "self", "timeout"),
    waiting("threading:Barrier.wait", latch, "self", "timeout"),
    {.name = "threading:Semaphore.acquire", .kind = semaphore, .object = "self", .timeout = "timeout",
     .pool = &kThreadingSemaphore},
    waiting("threading:Thread.join", thread, "self", "timeout"),
    directly(waiting("threading:_shutdown", thread)),
    {.name = "threading:_shutdown", .use = joins_at_exit},
    waiting("queue:Queue.get", queue, "self", "timeout"),
    waiting("queue:Queue.put", queue_room, "self", "timeout"),
    waiting("queue:Queue.join", thread),
    waiting("subprocess:Popen._wait", child, {}, "timeout", "endtime"),
    waiting("subprocess:Popen.wait", child),
    waiting("subprocess:Popen._communicate", child, {}, "orig_timeout", "endtime"),
    waiting("concurrent.futures._base:Future.result", future, "self", "timeout"),
    waiting("concurrent.futures._base:Future.exception", future, "self", "timeout"),
    waiting("concurrent.futures._base:wait", future, {}, "timeout"),
    waiting("concurrent.futures._base:as_completed", future),
    directly(waiting("concurrent.futures.thread:_worker", queue)),
    fetching("concurrent.futures.thread:_worker", kNoCallee),
    {.name = "concurrent.futures.thread:_worker", .use = works_for, .object = "work_queue",
     .title = "ThreadPoolExecutor"},
    {.name = "concurrent.futures.thread:_WorkItem.run", .use = completes, .object = "self.future"},
    fetching("concurrent.futures.process:_process_worker", "Queue.get"),
    idle("concurrent.futures.process:_ExecutorManagerThread.wait_result_broken_or_wakeup"),
    waiting("multiprocessing.queues:Queue.get", queue),
    waiting("multiprocessing.queues:Queue.put", queue_room),
    idle("multiprocessing.queues:Queue._feed", "Condition.wait"),
    waiting("multiprocessing.synchronize:Condition.wait", condition, {}, "timeout"),
    waiting("multiprocessing.popen_fork:Popen.wait", child, {}, "timeout"),
    part_of_wait("multiprocessing.process:BaseProcess.join"),
    waiting("multiprocessing.pool:ApplyResult.wait", future, "self", "timeout"),
    part_of_wait("multiprocessing.pool:ApplyResult.get"),
    fetching("multiprocessing.pool:worker"),
    {.name = "multiprocessing.pool:worker", .use = works_for, .object = "inqueue", .completed = "completed",
     .title = "ThreadPool"},
    fetching("multiprocessing.pool:Pool._handle_tasks"),
    fetching("multiprocessing.pool:Pool._handle_results"),
    idle("multiprocessing.pool:Pool._wait_for_updates"),
    fetching("multiprocessing.resource_tracker:main", kNoCallee),
    idle("multiprocessing.forkserver:main", ".select"),
    {.name = "multiprocessing.util:_exit_function", .use = joins_at_exit, .callee = "BaseProcess.join"},
    idle("socketserver:BaseServer.serve_forever", ".select"),
    idle("socketserver:BaseServer.handle_request", ".select"),
    idle("http.server:BaseHTTPRequestHandler.handle_one_request", "SocketIO.readinto"),
    idle("logging.handlers:QueueListener.dequeue"),

    // asyncio.
    waiting("asyncio.tasks:sleep", WaitKind::sleep, {}, "delay", "h._when|h"),
    directly(waiting("asyncio.tasks:wait_for", thread, "fut", "timeout", "timeout_handle._when|timeout_handle")),
    part_of_wait("asyncio.tasks:wait_for"),
    {.name = "asyncio.tasks:wait_for", .use = limits, .timeout = "timeout"},
    waiting("asyncio.tasks:_wait", thread, "fs", "timeout", "timeout_handle._when|timeout_handle"),
    part_of_wait("asyncio.tasks:wait"),
    waiting("asyncio.tasks:_cancel_and_wait", thread, "fut"),
    waiting("asyncio.tasks:as_completed.<locals>._wait_for_one", thread, "todo"),
    waiting("asyncio.tasks:_AsCompletedIterator._wait_for_one", thread, "self._todo"),
    waiting("asyncio.taskgroups:TaskGroup.__aexit__", thread, "self._tasks"),
    waiting("asyncio.locks:Lock.acquire", lock, "self"),
    {.name = "asyncio.locks:Semaphore.acquire", .kind = semaphore, .object = "self", .pool = &kAsyncioSemaphore},
    part_of_wait("asyncio.locks:_ContextManagerMixin.__aenter__"),
    waiting("asyncio.locks:Condition.wait", condition),
    {.name = "asyncio.locks:Condition.wait", .use = lets_go, .object = "self._lock"},
    part_of_wait("asyncio.locks:Condition.wait_for"),
    waiting("asyncio.locks:Event.wait", condition),
    waiting("asyncio.locks:Barrier.wait", latch),
    waiting("asyncio.queues:Queue.get", queue),
    waiting("asyncio.queues:Queue.put", queue_room, "self"),
    waiting("asyncio.queues:Queue.join", thread),
    waiting("asyncio.subprocess:Process.wait", child),
    waiting("asyncio.streams:StreamReader._wait_for_data", WaitKind::socket, "self._transport"),
    part_of_wait("asyncio.streams:StreamReader.read"),
    part_of_wait("asyncio.streams:StreamReader.readexactly"),
    part_of_wait("asyncio.streams:StreamReader.readuntil"),
    part_of_wait("asyncio.streams:StreamReader.readline"),
    part_of_wait("asyncio.streams:StreamReader.__anext__"),
    sending("asyncio.streams:FlowControlMixin._drain_helper", {}),
    sending("asyncio.streams:StreamWriter.drain", "self._transport"),
    waiting("asyncio.selector_events:BaseSelectorEventLoop.sock_recv", WaitKind::socket, "sock"),
    waiting("asyncio.selector_events:BaseSelectorEventLoop.sock_recv_into", WaitKind::socket, "sock"),
    waiting("asyncio.selector_events:BaseSelectorEventLoop.sock_recvfrom", WaitKind::socket, "sock"),
    waiting("asyncio.selector_events:BaseSelectorEventLoop.sock_accept", connection),
    sending("asyncio.selector_events:BaseSelectorEventLoop.sock_sendall", "sock"),
    directly(sending("asyncio.selector_events:BaseSelectorEventLoop.sock_connect", "sock")),
    waiting("asyncio.base_events:Server.serve_forever", connection),
    idle("asyncio.base_events:Server.serve_forever"),
    idle("asyncio.base_events:BaseEventLoop._run_once", ".select"),
    {.name = "asyncio.base_events:BaseEventLoop.run_until_complete", .use = runs_main_task, .object = "future"},
    {.name = "asyncio.runners:Runner.run", .use = runs_main_task, .object = "task"},

    // anyio.
    waiting("anyio._backends._asyncio:Event.wait", condition),
    directly(waiting("anyio._backends._asyncio:TaskGroup.__aexit__", thread, "self._tasks|self.cancel_scope._tasks")),
    waiting("anyio._backends._asyncio:SocketStream.receive", WaitKind::socket, "self._transport"),
    sending("anyio._backends._asyncio:SocketStream.send", "self._transport"),
    borrowing("anyio._backends._asyncio:CapacityLimiter.acquire_on_behalf_of", "Event.wait", kAnyio),
    {.name = "anyio._backends._asyncio:run_sync_in_worker_thread", .kind = future, .callee = kNoCallee,
     .object = "future", .owner = "worker"},
    {.name = "anyio._backends._asyncio:AsyncIOBackend.run_sync_in_worker_thread", .kind = future,
     .callee = kNoCallee, .object = "future", .owner = "worker"},
    fetching("anyio._backends._asyncio:WorkerThread.run", "Queue.get"),

    // Clients of databases and of HTTP.
    waiting("sqlalchemy.util.queue:Queue.get", queue, "self", "timeout"),
    borrowing("sqlalchemy.pool.impl:QueuePool._do_get", "Queue.get", kSqlAlchemy),
    borrowing("sqlalchemy.util._concurrency_py3k:greenlet_spawn", "Queue.get", kSqlAlchemy, kPoolOfGreenlet),
    borrowing("sqlalchemy.util._concurrency_py3k:greenlet_spawn", "wait_for", kSqlAlchemy, kPoolOfGreenlet),
    borrowing("sqlalchemy.util.concurrency:greenlet_spawn", "Queue.get", kSqlAlchemy, kPoolOfGreenlet),
    borrowing("sqlalchemy.util.concurrency:greenlet_spawn", "wait_for", kSqlAlchemy, kPoolOfGreenlet),
    borrowing("asyncpg.pool:Pool._acquire.<locals>._acquire_impl", "Queue.get", kAsyncpg),
    directly(waiting("asyncpg.connection:Connection.execute", WaitKind::socket, "self._transport", "timeout")),
    directly(waiting("asyncpg.connection:Connection._do_execute", WaitKind::socket, "self._transport", "timeout")),
    directly(waiting("asyncpg.connection:Connection._get_statement", WaitKind::socket, "self._transport")),
    directly(waiting("asyncpg.prepared_stmt:PreparedStatement.__do_execute", WaitKind::socket,
                     "self._connection._transport")),
    waiting("httpcore._synchronization:Event.wait", condition, {}, "timeout"),
    waiting("httpcore._synchronization:AsyncEvent.wait", condition, {}, "timeout"),
    part_of_wait("httpcore._sync.connection_pool:RequestStatus.wait_for_connection"),
    part_of_wait("httpcore._sync.connection_pool:PoolRequest.wait_for_connection"),
    part_of_wait("httpcore._async.connection_pool:RequestStatus.wait_for_connection"),
    part_of_wait("httpcore._async.connection_pool:AsyncPoolRequest.wait_for_connection"),
    borrowing("httpcore._sync.connection_pool:ConnectionPool.handle_request", ".wait_for_connection", kHttpcore),
    borrowing("httpcore._async.connection_pool:AsyncConnectionPool.handle_async_request", ".wait_for_connection",
              kAsyncHttpcore),
    borrowing("urllib3.connectionpool:HTTPConnectionPool._get_conn", "Queue.get", kUrllib3),
    {.name = "urllib3.connectionpool:HTTPConnectionPool._make_request", .use = borrows, .object = "conn",
     .owner = "self"},
    borrowing("aiohttp.connector:BaseConnector.connect", kNoCallee, kAiohttp),
    borrowing("aiohttp.connector:BaseConnector._wait_for_available_connection", kNoCallee, kAiohttp),
    waiting("aiohttp.streams:StreamReader._wait", WaitKind::socket, "self._protocol.transport"),
    waiting("aiohttp.streams:DataQueue.read", WaitKind::socket, "self.transport|self._protocol.transport"),

    // Servers and workers.
    idle("aiohttp.web:_run_app", "sleep"),
    fetching("aiohttp.web_protocol:RequestHandler.start", kNoCallee),
    fetching("aiohttp.worker:GunicornWebWorker._run", kNoCallee),
    idle("uvicorn.server:Server.main_loop", "sleep"),
    idle("uvicorn.lifespan.on:LifespanOn.receive"),
    idle("uvicorn.supervisors.multiprocess:Multiprocess.run", "Event.wait"),
    idle("uvicorn.supervisors.basereload:BaseReload.run", "Event.wait"),
    idle("uvicorn.supervisors.basereload:BaseReload.pause"),
    idle("gunicorn.arbiter:Arbiter.sleep"),
    idle("gunicorn.arbiter:Arbiter.wait_for_signals"),
    idle("gunicorn.workers.sync:SyncWorker.wait"),
    idle("gunicorn.workers.gthread:ThreadWorker.run", ".select"),
    idle("gunicorn.workers.gthread:ThreadWorker.wait_for_and_dispatch_events", ".select"),
    idle("billiard.pool:Worker._make_protected_receive.<locals>.receive"),
    idle("billiard.pool:Supervisor.body", kNoCallee),
    fetching("billiard.pool:TaskHandler.body"),
    idle("billiard.pool:TimeoutHandler.body", kNoCallee),
    idle("billiard.pool:ResultHandler._process_result", "._poll_result"),
    idle("kombu.asynchronous.hub:Hub.create_loop", "poll"),
    idle("kombu.asynchronous.hub:Hub.create_loop", kNoCallee),
    idle("kombu.transport.virtual.base:Transport.drain_events", kNoCallee),
    idle("celery.utils.timer2:Timer.run"),
    fetching("distributed.threadpoolexecutor:_worker", "Queue.get"),
    {.name = "distributed.threadpoolexecutor:_worker", .use = works_for, .object = "work_queue.queue",
     .title = "ThreadPoolExecutor"},
    idle("distributed.core:Server.finished"),
    fetching("distributed.core:Server._handle_comm", ".read"),
    fetching("distributed.core:Server.handle_stream", ".read"),
    idle("distributed.process:AsyncProcess._watch_message_queue", "Queue.get"),
    idle("distributed.process:AsyncProcess._watch_process"),
    idle("distributed.process:AsyncProcess._immediate_exit_when_closed.<locals>.monitor_parent"),
    idle("distributed.nanny:WorkerProcess._run.<locals>.watch_stop_q"),
    idle("distributed.profile:_watch"),
    fetching("distributed.client:Client._handle_report", ".read"),
    fetching("distributed.deploy.cluster:Cluster._watch_worker_status", ".read"),
    idle("distributed.utils:LoopRunner._start_unlocked.<locals>.amain", "Event.wait"),
});

constexpr auto kClasses = std::to_array<LibraryClass>({
    {"_thread.lock", ClassUse::lock},
    {"_thread.RLock", ClassUse::reentrant_lock},
    {"threading.Condition", ClassUse::lock, "_lock"},
    {"threading.Semaphore", ClassUse::semaphore},
    {"_queue.SimpleQueue", ClassUse::simple_queue},
    {"asyncio.locks.Lock", ClassUse::lock},
    {"asyncio.locks.Condition", ClassUse::lock, "_lock"},
    {"asyncio.locks.Semaphore", ClassUse::semaphore},
    {"asyncio.tasks._GatheringFuture", ClassUse::gathers, "_children"},
    {"asyncio.timeouts.Timeout", ClassUse::deadline, "_when"},
    {"async_timeout.Timeout", ClassUse::deadline, "_deadline"},
    {"anyio._backends._asyncio.CancelScope", ClassUse::deadline, "_deadline"},
    {"aiohttp.helpers.TimerContext", ClassUse::deadline},

    {"sqlalchemy.pool.base._ConnectionRecord", ClassUse::loan, {}, "_ConnectionRecord__pool"},
    {"sqlalchemy.pool.base._ConnectionFairy", ClassUse::wraps, "_connection_record"},
    {"sqlalchemy.engine.base.Connection", ClassUse::wraps, "_dbapi_connection"},
    {"sqlalchemy.orm.session.Session", ClassUse::wraps_many, "_transaction._connections"},
    {"sqlalchemy.ext.asyncio.engine.AsyncConnection", ClassUse::wraps, "sync_connection"},
    {"sqlalchemy.ext.asyncio.session.AsyncSession", ClassUse::wraps, "sync_session"},
    {"asyncpg.pool.PoolAcquireContext", ClassUse::wraps, "connection"},
    {"httpx.Response", ClassUse::wraps,
     "stream._stream._httpcore_stream._pool_request|stream._stream._httpcore_stream._status"},
    {"urllib3.response.HTTPResponse", ClassUse::loan, "_connection", "_pool"},
    {"requests.models.Response", ClassUse::wraps, "raw"},
    {"aiohttp.connector.Connection", ClassUse::wraps, "_protocol"},
    {"aiohttp.client_reqrep.ClientResponse", ClassUse::wraps, "_connection"},
    {"aiohttp.client._BaseRequestContextManager", ClassUse::wraps, "_resp"},
});
// clang-format on

}  // namespace library_tables
}  // namespace

std::span<const LibraryFunction* const> library_functions_of(const Frame& frame) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, std::vector<const LibraryFunction*>> rows;
    for (const LibraryFunction& function : library_tables::kFunctions)
      rows[function.name].push_back(&function);
    return rows;
  }();
  if (frame.origin == FrameOrigin::own) return {};
  const auto found = by_name.find(module_of(frame) + ":" + frame.function);
  if (found == by_name.end()) return {};
  return found->second;
}

const LibraryClass* LibraryClasses::find(Address object) {
  using library_tables::kClasses;
  const Address type = objects_.type_of(object);
  if (const auto known = by_type_.find(type); known != by_type_.end()) return known->second;
  for (const std::string& name : objects_.class_names(type)) {
    const auto* found = std::ranges::find(kClasses, name, &LibraryClass::name);
    if (found != kClasses.end()) return by_type_[type] = found;
  }
  return by_type_[type] = nullptr;
}

}  // namespace pintrace::python
